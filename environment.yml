name: opsmith
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx=16
  - cmake>=4.4
  - ninja>=1.13
  - ccache>=4.14
  - lld=22
  # libFuzzer, and the compiler that instruments code for it. One LLVM release, with the linters below.
  - clangxx=22
  - compiler-rt=22
  # Libraries
  - cli11>=2.7
  - dlpack>=1.3
  - fmt>=12.1
  - inja>=3.5
  - libboost-headers>=1.91
  - libhwy>=1.4
  - libonnx>=1.22
  - nlohmann_json>=3.12
  - onnxruntime-cpp>=1.24.2=*cpu
  - openblas>=0.3.34
  - pugixml>=1.15
  - sleef>=3.9
  - spdlog>=1.17
  - xxhash>=0.8.3
  # Tests and benchmarks
  - actionlint>=1.7
  - benchmark>=1.9.5
  - gtest>=1.17
  - mpfr>=4.2
  - numpy>=2.4
  - onnx>=1.22
  - python>=3.11
  - rapidcheck>=2023.4.13
  # Linters
  - clang-tools=22
  - mypy>=2.3
  - ruff>=0.16
  - shellcheck>=0.11
