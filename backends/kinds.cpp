// Every backend, with its options and its packages.

#include "backends/spec.h"

namespace opsmith {
namespace {

using Option = BackendKind::Option;

std::vector<BackendKind> all_kinds() {
  const Option threads = {"threads", "threads inside an operator", "1"};
  const auto level = [](std::string_view meaning, std::string_view usual) {
    return Option{"opt", meaning, usual, {"0", "1", "2", "3"}};
  };
  constexpr Seconds compiling(30);
  return {
      {"onnxruntime",
       "ONNX Runtime on the CPU",
       {{"lib", "the libonnxruntime.so to load"},
        {"opt", "how far graphs are optimised", "all", {"none", "basic", "extended", "all"}},
        threads},
       Seconds(2)},
      {"tvm",
       "Apache TVM, through Relax",
       {level("the opt_level; at 0 nothing is fused", "3"),
        threads,
        {"target", "a target's kind or tag, or a file with its JSON", "llvm"},
        {"device", "such as cpu or cuda:1", "cpu"},
        {"scope", "the memory scope of the inputs", "global"},
        {"attr.", "a schedule attribute of PassContext, such as attr.tirx.disable_vectorize=true"},
        {"rpc", "local for a local session, or a server's HOST:PORT"},
        {"tracker", "a tracker's HOST:PORT"},
        {"key", "the device key to ask it for"},
        {"cc", "the compiler that links for a remote device"}},
       compiling,
       {{"3.11", {"apache-tvm[rpc]>=0.25", "onnx"}}}},
      {"iree",
       "IREE",
       {level("--iree-opt-level", "2"),
        threads,
        {"target", "a processor for llvm-cpu, or the HAL target of another device", "host"},
        {"device", "local, or a driver such as cuda", "local"},
        {"input", "what it is given", "onnx", {"onnx", "stablehlo"}},
        {"flag.", "a flag of the compiler, such as flag.iree-opt-data-tiling=true"}},
       compiling,
       {{"3.11", {"iree-base-compiler[onnx]>=3.8", "iree-base-runtime>=3.8"}}}},
      {"openvino",
       "OpenVINO",
       {{"opt", "none leaves out its generated kernels and low-precision rewrites", "all", {"none", "all"}},
        threads,
        {"target", "the newest instruction set to use, such as AVX2", "ALL"},
        {"device", "such as CPU or GPU.1", "CPU"},
        {"property.", "a property of the device, such as property.INFERENCE_PRECISION_HINT=bf16"}},
       Seconds(10),
       {{"3.11", {"openvino>=2025", "ml_dtypes"}}}},
      {"xla",
       "XLA, given StableHLO",
       {level("xla_backend_optimization_level", "3"),
        threads,
        {"target", "the platform, such as cpu or cuda", "cpu"},
        {"device", "its number", "0"},
        {"flag.", "a flag of XLA, such as flag.xla_cpu_max_isa=AVX2"}},
       compiling,
       {{"3.11", {"jax>=0.10", "jaxlib>=0.10"}}}},
      {"inductor",
       "PyTorch's Inductor, through torch.compile",
       {{"opt", "the mode", "default", {"default", "max-autotune-no-cudagraphs"}},
        threads,
        {"target", "the instruction set", "native", {"native", "default", "avx2", "avx512"}},
        {"device", "such as cpu or cuda:1", "cpu"},
        {"config.", "a setting of Inductor, such as config.cpp.simdlen=256"}},
       Seconds(120),
       {{"3.11", {"torch>=2.9", "numpy", "ml_dtypes"}}}},
      {"akg",
       "MindSpore AKG, given its own composite JSON",
       {{"opt", "whether its polyhedral scheduler runs", "poly", {"none", "poly"}},
        threads,
        {"target", "the instruction set", "avx2", {"sse", "avx", "avx2", "avx512", "neon"}},
        {"device", "the process", "cpu", {"cpu", "cuda"}},
        {"scope",
         "the nearest memory that tensors are promoted to",
         "auto",
         {"auto", "global", "shared", "local"}},
        {"attr.", "a schedule attribute, such as attr.enable_auto_fuse=false"}},
       compiling,
       // Later wheels of MindSpore have no AKG.
       {{"3.9", {"mindspore>=2.0,<2.2", "numpy<1.24", "decorator"}}}},
      {"python",
       "any module that follows onnx.backend.base.Backend; other options go to its prepare",
       {{"module", "its name"}, {"device", "as the module calls it", "CPU"}}},
      {"plugin", "any library with opsmith's C interface; other options go to it", {{"lib", "the library"}}},
  };
}

}  // namespace

std::span<const BackendKind> backend_kinds() {
  static const std::vector<BackendKind> kinds = [] {
    std::vector<BackendKind> all = all_kinds();
    for (BackendKind& kind : all) {
      if (kind.is_python())
        kind.options.push_back(
            {"python", "the interpreter of your own build", kind.packages ? "" : "python3"});
      kind.options.push_back(
          {"timed", "no for a simulator, whose speed means nothing", "yes", {"yes", "no"}});
    }
    return all;
  }();
  return kinds;
}

}  // namespace opsmith
