name: opsmith
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain. One LLVM release, because clang-tidy reads the headers of its own compiler.
  - clangxx=22
  - compiler-rt=22
  - lld=22
  - cmake>=3.29
  - ninja>=1.11
  - ccache>=4.8
  # Libraries
  - cli11>=2.4
  - dlpack>=1.1
  - fmt>=11
  - inja>=3.4
  - libboost-headers>=1.85
  - libhwy>=1.2
  - libonnx>=1.22
  - nlohmann_json>=3.11
  - onnxruntime-cpp>=1.24.2=*cpu
  - openblas>=0.3.30
  - pugixml>=1.14
  - sleef>=3.6
  - spdlog>=1.14
  - xxhash>=0.8
  # Tests and benchmarks
  - actionlint>=1.7
  - benchmark>=1.8
  - gtest>=1.14
  - mpfr>=4.2
  - numpy>=2
  - onnx>=1.22
  - python>=3.11
  - rapidcheck>=2023.4.13
  # Linters
  - clang-tools=22
  - mypy>=1.10
  - ruff>=0.6
  - shellcheck>=0.10
