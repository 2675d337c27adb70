// ONNX Runtime behind the plug-in interface.

#include <core/session/onnxruntime_c_api.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "opsmith/plugin.h"
#include "worker/element_types.h"

namespace opsmith {
namespace {

/// The interface of ONNX Runtime 1.11, which has all that we call and which every later build still serves.
constexpr uint32_t api_version = 11;

/// A worker holds one plug-in, and so one build of the runtime.
const OrtApi* ort = nullptr;

/// The names that the runtime's graph_transformer_utils.cc gives them. A build ignores those that it lacks.
constexpr auto passes = std::to_array<const char*>({"EliminateIdentity",
                                                    "EliminateSlice",
                                                    "UnsqueezeElimination",
                                                    "EliminateDropout",
                                                    "ExpandElimination",
                                                    "CastElimination",
                                                    "PreShapeNodeElimination",
                                                    "NoopElimination",
                                                    "DivMulFusion",
                                                    "FuseReluClip",
                                                    "GemmSumFusion",
                                                    "GemmTransposeFusion",
                                                    "NotWhereFusion",
                                                    "ConvAddFusion",
                                                    "ConvMulFusion",
                                                    "ConvBNFusion",
                                                    "Pad_Fusion",
                                                    "MatMul_BatchNormalization_Fusion",
                                                    "DoubleQDQPairsRemover",
                                                    "ConstantSharing",
                                                    "CommonSubexpressionElimination",
                                                    "ConstantFolding",
                                                    "MatMulAddFusion",
                                                    "ReshapeFusion",
                                                    "GeluFusion",
                                                    "LayerNormFusion",
                                                    "QDQPropagationTransformer",
                                                    "WeightBiasQuantization",
                                                    "WhereDummyDq",
                                                    "TransposeOptimizer",
                                                    "ClipQuantRewrite",
                                                    "ReluQuantRewrite",
                                                    "QDQS8ToU8Transformer",
                                                    "QDQSelectorActionTransformer",
                                                    "GemmActivationFusion",
                                                    "MatMulIntegerToFloatFusion",
                                                    "DynamicQuantizeMatMulFusion",
                                                    "ConvActivationFusion",
                                                    "SimplifiedLayerNormFusion",
                                                    "AttentionFusion",
                                                    "EmbedLayerNormFusion",
                                                    "GatherSliceToSplitFusion",
                                                    "GatherToSliceFusion",
                                                    "MatmulTransposeFusion",
                                                    "BiasGeluFusion",
                                                    "SkipLayerNormFusion",
                                                    "FastGeluFusion",
                                                    "QuickGeluFusion",
                                                    "BiasSoftmaxFusion",
                                                    "BiasDropoutFusion",
                                                    "MatMulScaleFusion",
                                                    "MatMulActivationFusion",
                                                    "MatMulNBitsFusion",
                                                    "QDQFinalCleanupTransformer",
                                                    "NchwcTransformer",
                                                    "NhwcTransformer",
                                                    "ConvAddActivationFusion",
                                                    "FuseFp16InitializerToFp32NodeTransformer"});

/// These run at two levels, with a name for each.
std::string all_names_of(std::string_view pass) {
  if (pass == "GeluFusion" || pass == "LayerNormFusion") return fmt::format("{0};{0}L1;{0}L2;", pass);
  return fmt::format("{0};{1}", pass,
                     pass == "TransposeOptimizer" ? "TransposeOptimizer_CPUExecutionProvider;" : "");
}

struct Failure : std::runtime_error {
  Failure(OpsmithCode what, const std::string& message) : std::runtime_error(message), code(what) {}
  OpsmithCode code;
};

/// Kernels turn down types and attribute forms under all sorts of error codes, so only their words tell.
bool is_refusal(std::string message) {
  constexpr auto phrases = std::to_array<std::string_view>(
      {"unsupported", "not support", "n't support", "only support", "support only", "supports only",
       "supporting only", "is supported", "are supported", "currently support", "yet support",
       "not implemented", "unimplemented", "yet implemented", "only *guarantees* support", "no op registered",
       "is deprecated in",
       // A kernel that states what it asks of its operands.
       " must be", " must have", "should be a", "should be smaller", "should be greater", "only n can be",
       "cannot be less", " requires ", "can be set", "only used for", "at the same time", "invalid",
       "not valid", "smaller than minimum"});
  for (char& letter : message) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return message.ends_with("was false.") ||
         std::ranges::any_of(phrases, [&](std::string_view phrase) { return message.contains(phrase); });
}

/// On one line, and without the folders of the machine that built the runtime.
std::string tidied(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  message.erase(message.find_last_not_of(' ') + 1);
  for (size_t at = 0; (at = message.find("/onnxruntime/core/", at)) != std::string::npos; ++at) {
    const size_t start = message.find('/', message.rfind(' ', at) + 1);
    message.erase(start, at + 1 - start);
    at = start;
  }
  return message;
}

void check(OrtStatus* status) {
  if (status == nullptr) return;
  const std::string message = tidied(ort->GetErrorMessage(status));
  const bool refused = ort->GetErrorCode(status) == ORT_NOT_IMPLEMENTED || is_refusal(message);
  ort->ReleaseStatus(status);
  throw Failure(refused ? OPSMITH_UNSUPPORTED : OPSMITH_ERROR, message);
}

struct Release {
  void operator()(OrtEnv* object) const { ort->ReleaseEnv(object); }
  void operator()(OrtMemoryInfo* object) const { ort->ReleaseMemoryInfo(object); }
  void operator()(OrtSession* object) const { ort->ReleaseSession(object); }
  void operator()(OrtSessionOptions* object) const { ort->ReleaseSessionOptions(object); }
  void operator()(OrtTypeInfo* object) const { ort->ReleaseTypeInfo(object); }
  void operator()(OrtValue* object) const { ort->ReleaseValue(object); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Release>;

/// Calls a function that gives its result through its last parameter.
template <class Result>
Result get(auto function, auto... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

template <class Object>
Owned<Object> make(auto function, auto... arguments) {
  return Owned<Object>(get<Object*>(function, arguments...));
}

struct TensorType {
  int element = 0;
  std::vector<int64_t> shape;  ///< An extent that is not known is negative.

  explicit TensorType(const DLTensor& tensor)
      : element(worker::onnx_type(tensor.dtype)), shape(tensor.shape, tensor.shape + tensor.ndim) {}

  explicit TensorType(const Owned<OrtTypeInfo>& info) {
    const auto* tensor = get<const OrtTensorTypeAndShapeInfo*>(ort->CastTypeInfoToTensorInfo, info.get());
    if (tensor == nullptr) return;
    element = get<ONNXTensorElementDataType>(ort->GetTensorElementType, tensor);
    shape.resize(get<size_t>(ort->GetDimensionsCount, tensor));
    check(ort->GetDimensions(tensor, shape.data(), shape.size()));
  }

  bool admits(const TensorType& other) const {
    return element == other.element &&
           std::ranges::equal(shape, other.shape, [](int64_t a, int64_t b) { return a < 0 || a == b; });
  }
};

struct Source {
  std::string_view bytes;
  std::string folder;
  std::string disabled;  ///< Passes.
};

/// A model, built at one level of optimisation.
class Session {
 public:
  Session(const OrtEnv* environment, const Source& source, const OpsmithTensors& tensors,
          GraphOptimizationLevel level, int threads) {
    const auto options = make<OrtSessionOptions>(ort->CreateSessionOptions);
    check(ort->SetSessionGraphOptimizationLevel(options.get(), level));
    check(ort->SetIntraOpNumThreads(options.get(), threads));
    check(ort->DisableCpuMemArena(options.get()));
    if (!source.disabled.empty())
      check(ort->AddSessionConfigEntry(options.get(), "optimization.disable_specified_optimizers",
                                       source.disabled.c_str()));
    if (!source.folder.empty()) {
      check(ort->AddSessionConfigEntry(options.get(), "session.model_external_initializers_file_folder_path",
                                       source.folder.c_str()));
      // Builds that are older than that setting look in the working directory.
      std::ignore = chdir(source.folder.c_str());
    }
    session_ = make<OrtSession>(ort->CreateSessionFromArray, environment, source.bytes.data(),
                                source.bytes.size(), options.get());
    input_names_ = names(ort->SessionGetInputCount, ort->SessionGetInputName, tensors.input_count, "inputs");
    output_names_ =
        names(ort->SessionGetOutputCount, ort->SessionGetOutputName, tensors.output_count, "outputs");

    // The runtime leaves a caller's buffer alone if the output is an input or another output, and fills it
    // from a folded constant whatever its shape. It must make those outputs itself.
    std::multiset<std::string_view> ports(input_names_.begin(), input_names_.end());
    ports.insert(output_names_.begin(), output_names_.end());
    for (size_t i = 0; i < tensors.output_count; ++i) {
      const TensorType inferred(make<OrtTypeInfo>(ort->SessionGetOutputTypeInfo, session_.get(), i));
      in_place_.push_back(ports.count(output_names_[i]) == 1 &&
                          inferred.admits(TensorType(tensors.outputs[i])));
    }
  }

  double last_seconds() const { return last_run_.count(); }

  void run(const OpsmithTensors& tensors) {
    try {
      run(tensors, in_place_);
    } catch (const Failure& failure) {
      // An output that does not fit our buffer fails the run. Left to make its own, the runtime shows it.
      if (failure.code == OPSMITH_ERROR) run(tensors, std::vector<bool>(tensors.output_count));
      throw;
    }
  }

 private:
  std::vector<std::string> names(auto count_of, auto name_of, size_t expected, std::string_view what) const {
    const auto count = get<size_t>(count_of, session_.get());
    if (count != expected)
      throw Failure(OPSMITH_ERROR, fmt::format("the session has {} {}, not {}", count, what, expected));
    auto* allocator = get<OrtAllocator*>(ort->GetAllocatorWithDefaultOptions);
    std::vector<std::string> names;
    for (size_t i = 0; i < count; ++i) {
      char* name = get<char*>(name_of, session_.get(), i, allocator);
      names.emplace_back(name);
      allocator->Free(allocator, name);
    }
    return names;
  }

  Owned<OrtValue> borrow(const DLTensor& tensor) const {
    return make<OrtValue>(ort->CreateTensorWithDataAsOrtValue, host_memory_.get(), tensor.data,
                          opsmith_byte_count(&tensor), tensor.shape, static_cast<size_t>(tensor.ndim),
                          static_cast<ONNXTensorElementDataType>(worker::onnx_type(tensor.dtype)));
  }

  void run(const OpsmithTensors& tensors, const std::vector<bool>& in_place) {
    std::vector<Owned<OrtValue>> owned;
    std::vector<const char*> names;
    std::vector<OrtValue*> values;
    const auto add = [&](const std::string& name, Owned<OrtValue> value) {
      names.push_back(name.c_str());
      values.push_back(owned.emplace_back(std::move(value)).get());
    };
    const size_t inputs = tensors.input_count;
    for (size_t i = 0; i < inputs; ++i) add(input_names_[i], borrow(tensors.inputs[i]));
    for (size_t i = 0; i < tensors.output_count; ++i)
      add(output_names_[i], in_place[i] ? borrow(tensors.outputs[i]) : nullptr);

    const auto start = std::chrono::steady_clock::now();
    check(ort->Run(session_.get(), nullptr, names.data(), values.data(), inputs, names.data() + inputs,
                   tensors.output_count, values.data() + inputs));
    last_run_ = std::chrono::steady_clock::now() - start;

    for (size_t i = inputs; i < values.size(); ++i) {
      if (!owned[i]) owned[i].reset(values[i]);
    }
    for (size_t i = 0; i < tensors.output_count; ++i) {
      if (!in_place[i]) copy_output(output_names_[i], values[inputs + i], tensors.outputs[i]);
    }
  }

  static void copy_output(const std::string& name, OrtValue* value, const DLTensor& into) {
    const TensorType got(make<OrtTypeInfo>(ort->GetTypeInfo, value));
    const TensorType expected(into);
    if (got.element != expected.element) {
      throw Failure(OPSMITH_WRONG, fmt::format("output '{}' has ONNX element type {}, not {}", name,
                                               got.element, expected.element));
    }
    if (got.shape != expected.shape) {
      throw Failure(OPSMITH_WRONG,
                    fmt::format("output '{}' has shape {}, not {}", name, got.shape, expected.shape));
    }
    if (const size_t size = opsmith_byte_count(&into); size > 0) {
      std::memcpy(into.data, get<void*>(ort->GetTensorMutableData, value), size);
    }
  }

  Owned<OrtMemoryInfo> host_memory_ =
      make<OrtMemoryInfo>(ort->CreateCpuMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault);
  Owned<OrtSession> session_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::vector<bool> in_place_;
  std::chrono::duration<double> last_run_{};
};

class Runtime {
 public:
  explicit Runtime(std::span<const OpsmithOption> options) {
    for (const auto& [key, value] : options) set(key, value);
    void* library = dlopen(library_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error(dlerror());
    const auto entry = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
    if (entry == nullptr)
      throw std::runtime_error(library_ + " is not ONNX Runtime: it does not export OrtGetApiBase");
    version_ = entry()->GetVersionString();
    ort = entry()->GetApi(api_version);
    if (ort == nullptr)
      throw std::runtime_error(fmt::format("ONNX Runtime {} is older than 1.{}", version_, api_version));
    environment_ = make<OrtEnv>(ort->CreateEnv, ORT_LOGGING_LEVEL_FATAL, "opsmith");
    check(ort->DisableTelemetryEvents(environment_.get()));
  }

  OpsmithInfo info() const {
    return {
        .version = version_.c_str(), .format = "onnx", .passes = passes.data(), .pass_count = passes.size()};
  }

  void compile(const OpsmithModel& model) {
    session_.reset();
    Source source{{model.bytes, model.size}, model.folder};
    GraphOptimizationLevel level = level_;
    for (const std::string_view pass : std::span(model.disabled, model.disabled_count)) {
      if (pass == "*") level = ORT_DISABLE_ALL;
      source.disabled += all_names_of(pass);
    }
    session_ = std::make_unique<Session>(environment_.get(), source, model.tensors, level, threads_);
  }

  void run(const OpsmithTensors& tensors) const { session_->run(tensors); }
  double last_seconds() const { return session_->last_seconds(); }

 private:
  void set(std::string_view key, std::string_view value) {
    const std::map<std::string_view, GraphOptimizationLevel> levels = {{"none", ORT_DISABLE_ALL},
                                                                       {"basic", ORT_ENABLE_BASIC},
                                                                       {"extended", ORT_ENABLE_EXTENDED},
                                                                       {"all", ORT_ENABLE_ALL}};
    if (key == "lib") {
      library_ = value;
    } else if (key == "opt" && levels.contains(value)) {
      level_ = levels.at(value);
    } else if (key == "threads") {
      threads_ = std::stoi(std::string(value));
    } else {
      throw std::runtime_error(fmt::format("unknown option {}={}", key, value));
    }
  }

  std::string library_ = "libonnxruntime.so.1";
  GraphOptimizationLevel level_ = ORT_ENABLE_ALL;
  int threads_ = 1;
  std::string version_;
  Owned<OrtEnv> environment_;
  std::unique_ptr<Session> session_;
};

OpsmithStatus status_of(const auto& action) {
  static std::string message;
  try {
    action();
    return {OPSMITH_OK};
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    message = error.what();
    return {failure != nullptr ? failure->code : OPSMITH_ERROR, message.c_str()};
  }
}

OpsmithStatus create(const OpsmithOption* options, size_t count, void** self, OpsmithInfo* info) {
  return status_of([&] {
    auto* runtime = new Runtime({options, count});
    *self = runtime;
    *info = runtime->info();
  });
}

OpsmithStatus compile(void* self, const OpsmithModel* model) {
  return status_of([&] { static_cast<Runtime*>(self)->compile(*model); });
}

OpsmithStatus run(void* self, const OpsmithTensors* tensors) {
  return status_of([&] { static_cast<Runtime*>(self)->run(*tensors); });
}

void destroy(void* self) { delete static_cast<Runtime*>(self); }

double seconds(void* self) { return static_cast<Runtime*>(self)->last_seconds(); }

constexpr OpsmithPlugin plugin{.abi = OPSMITH_PLUGIN_ABI,
                               .create = create,
                               .compile = compile,
                               .run = run,
                               .destroy = destroy,
                               .time = seconds};

}  // namespace
}  // namespace opsmith

const OpsmithPlugin* opsmith_plugin() { return &opsmith::plugin; }
