# It expects an image with opsmith on its path, and a ReadWriteMany claim that holds graphs/ and baseline.json.
# The merge exits with the run's status, so the second job's success is the verdict:
#
#   kubectl apply -f kubernetes.yml
#   kubectl wait --for=condition=complete --timeout=2h job/opsmith-shards
#   kubectl patch job opsmith-merge --patch '{"spec": {"suspend": false}}'
apiVersion: batch/v1
kind: Job
metadata:
  name: opsmith-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: registry.example/opsmith
          workingDir: /data
          # A shard is tried again only if it left no results.
          command: [sh, -c]
          args:
            - |
              rm -f "shards/$JOB_COMPLETION_INDEX/summary.json"
              opsmith baseline check graphs --baseline baseline.json --shard auto/4 --out "shards/$JOB_COMPLETION_INDEX"
              grep -q '"complete": true' "shards/$JOB_COMPLETION_INDEX/summary.json"
          resources:
            limits: {cpu: "2", memory: 8Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: opsmith}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: opsmith-merge
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: registry.example/opsmith
          workingDir: /data
          command: [sh, -c]
          args:
            - opsmith merge shards/* --out results
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: opsmith}
