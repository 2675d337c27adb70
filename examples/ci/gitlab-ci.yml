# For .gitlab-ci.yml. It expects an image with opsmith on its path, your graphs in graphs/, and baseline.json.
default:
  image: $CI_REGISTRY_IMAGE/opsmith

stages: [test, report]

shard:
  stage: test
  parallel: 4
  script:
    - opsmith baseline check graphs --baseline baseline.json --shard auto --out "shards/$CI_NODE_INDEX"
  # A failing shard leaves its results, and the merge has the last word.
  allow_failure: true
  artifacts:
    when: always
    paths: [shards]

merge:
  stage: report
  script:
    - opsmith merge shards/* --out results
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
