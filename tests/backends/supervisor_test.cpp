#include "backends/supervisor.h"

#include <gmock/gmock.h>
#include <onnx/defs/parser.h>
#include <poll.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <fstream>
#include <thread>

#include "graph/errors.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Failure = BackendFailure::Kind;

onnx::ModelProto parse(const std::string& graph, int opset = 21, int ir_version = 10) {
  const std::string text =
      fmt::format(R"(<ir_version: {}, opset_import: ["": {}]> g {})", ir_version, opset, graph);
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  require(status.IsOK(), "{}", status.ErrorMessage());
  return model;
}

Submission program_of(const onnx::ModelProto& model) {
  const auto port = [](const onnx::ValueInfoProto& value) {
    Submission::Port made{value.name(), {*dtype_from_onnx(value.type().tensor_type().elem_type()), {}}};
    for (const auto& extent : value.type().tensor_type().shape().dim())
      made.type.shape.push_back(extent.dim_value());
    return made;
  };
  Submission program{.bytes = model.SerializeAsString()};
  for (const auto& value : model.graph().input()) program.inputs.push_back(port(value));
  for (const auto& value : model.graph().output()) program.outputs.push_back(port(value));
  return program;
}

Submission program_of(const std::string& graph) { return program_of(parse(graph)); }

Submission binary(std::string_view op, int64_t size = 3) {
  return program_of(
      fmt::format("(float[{1}] a, float[{1}] b) => (float[{1}] c) {{ c = {0}(a, b) }}", op, size));
}

BackendSpec faulty(const std::string& options) {
  return BackendSpec::parse("plugin:lib=" OPSMITH_BINARY_DIR "/lib/libopsmith_faulty.so," + options);
}

/// Runs the program with 1, 2, 3... in every input, and gives the first output.
std::vector<double> compute(Supervisor& supervisor, Submission program, const Limits& limits = {}) {
  supervisor.compile(std::move(program), limits);
  for (const Tensor& input : supervisor.inputs()) {
    for (int64_t i = 0; i < input.size(); ++i) input.set_integer(i, i + 1);
  }
  supervisor.run();
  return supervisor.outputs()[0].reals();
}

auto fails_as(Failure kind, const std::string& words) {
  return testing::Throws<BackendFailure>(
      testing::AllOf(testing::Field(&BackendFailure::kind, kind),
                     testing::Property(&BackendFailure::what, HasSubstr(words))));
}

/// The processes that the calling thread has started.
std::vector<pid_t> children() {
  std::ifstream list("/proc/thread-self/children");
  return {std::istream_iterator<pid_t>(list), {}};
}

TEST(BackendSpec, ReadsBackWhatItWrites) {
  const BackendSpec spec = BackendSpec::parse("ONNXRuntime: threads=2, opt=all,lib=/a b/c=d.so");
  EXPECT_EQ(spec.text(), "onnxruntime:lib=/a b/c=d.so,opt=all,threads=2");
  EXPECT_EQ(BackendSpec::parse(spec.text()).options, spec.options);
  EXPECT_EQ(spec.configuration(), "onnxruntime:threads=2");
  EXPECT_EQ(BackendSpec::parse("plugin:lib=x.so,own=").configuration(), "plugin:own=");
}

TEST(BackendSpec, NamesWhatIsWrong) {
  for (const auto& [text, words] :
       std::map<std::string, std::string>{{"onnxruntme", "did you mean onnxruntime"},
                                          {"onnxruntime:opts=all", "no option 'opts'"},
                                          {"onnxruntime:opt=3", "none, basic"},
                                          {"onnxruntime:opt", "not key=value"},
                                          {"onnxruntime:lib=", "needs a value"},
                                          {"onnxruntime:opt=all,opt=none", "twice"},
                                          {"onnxruntime:threads=0", "from 1 to 1024"},
                                          {"plugin", "plugin:lib=FILE"}}) {
    EXPECT_THAT([&] { BackendSpec::parse(text); }, ThrowsMessage<InvalidInput>(HasSubstr(words)));
  }
}

TEST(Supervisor, SaysWhyABackendWillNotStart) {
  const std::string ours = OPSMITH_BINARY_DIR "/lib/libopsmith_faulty.so";
  for (const auto& [text, words] :
       std::map<std::string, std::string>{{"onnxruntime:lib=missing.so", "missing.so: cannot open"},
                                          {"onnxruntime:lib=" + ours, "is not ONNX Runtime"},
                                          {"plugin:lib=missing.so", "missing.so: cannot open"},
                                          {"plugin:colour=red,lib=" + ours, "colour=red"}}) {
    EXPECT_THAT([&] { Supervisor(BackendSpec::parse(text)); },
                ThrowsMessage<BackendUnavailable>(HasSubstr(words)));
  }
}

TEST(Supervisor, RunsCasesOfAnySizeInTurn) {
  Supervisor supervisor({});
  EXPECT_THAT(supervisor.info().version, testing::StartsWith("1."));
  EXPECT_THAT(compute(supervisor, binary("Mul")), ElementsAre(1, 4, 9));
  EXPECT_GT(supervisor.run().cpu.count(), 0);
  EXPECT_GT(supervisor.time(Seconds(0)).count(), 0);

  // Past the first mapping, and past the cap, which shared tensors do not count towards.
  constexpr int64_t large = 24 << 20;
  const Tensor small = supervisor.outputs()[0];
  supervisor.compile(binary("Add", large), {.memory_bytes = 100 << 20});
  for (const Tensor& input : supervisor.inputs()) input.set_real(large - 1, 21);
  supervisor.time(Seconds(0.05));
  EXPECT_EQ(supervisor.outputs()[0].real(large - 1), 42);

  const Tensor released = supervisor.outputs()[0];
  supervisor.release_memory(4096);
  EXPECT_EQ(released.real(large - 1), 0);
  EXPECT_THAT(compute(supervisor, binary("Add")), ElementsAre(2, 4, 6));
  EXPECT_THAT(small.reals(), ElementsAre(2, 4, 6));
}

TEST(Supervisor, CompilingSetsNoMemoryAside) {
  Supervisor supervisor({});
  EXPECT_NO_THROW(supervisor.compile(binary("Add", int64_t{1} << 40), {}));
}

TEST(Supervisor, SendsAModelThatIsLargerThanAPipe) {
  Supervisor supervisor({});
  onnx::ModelProto model = parse("(float[2] x) => (float[2] y) { y = Neg(x) }");
  model.set_doc_string(std::string(1 << 20, '\n'));
  EXPECT_THAT(compute(supervisor, program_of(model)), ElementsAre(-1, -2));
}

struct Planted {
  std::string options;
  Failure kind;
  std::string words;
};

TEST(Supervisor, AFaultCostsOneCase) {
  for (const Planted& planted : std::vector<Planted>{
           {"fault=crash", Failure::crash, "SIGSEGV (Segmentation fault); it last printed: about to crash"},
           {"fault=abort,at=compile", Failure::crash, "SIGABRT"},
           {"fault=exit", Failure::crash, "exited with status 3"},
           {"fault=memory", Failure::crash, "memory cap of 100 MiB"},
           {"fault=write-input", Failure::wrong, "wrote to input 'b', at byte 11"},
           {"fault=overrun", Failure::wrong, "past the end of output 'c'"},
           {"fault=underrun", Failure::wrong, "before the start of output 'c'"}}) {
    SCOPED_TRACE(planted.options);
    Supervisor supervisor(faulty(planted.options + ",when=Sub"));
    EXPECT_THAT([&] { compute(supervisor, binary("Sub"), {.memory_bytes = 100 << 20}); },
                fails_as(planted.kind, planted.words));
    EXPECT_THAT(supervisor.inputs()[1].reals(), testing::AnyOf(ElementsAre(1, 2, 3), ElementsAre(0, 0, 0)));
    EXPECT_THAT(compute(supervisor, binary("Add")), ElementsAre(2, 4, 6));
  }
}

TEST(Supervisor, AHangCostsOneCase) {
  Supervisor supervisor(faulty("fault=hang,when=Sub"));
  EXPECT_THAT([&] { compute(supervisor, binary("Sub"), {.timeout = Seconds(0.2)}); },
              fails_as(Failure::timeout, "within 0.2 s"));
  EXPECT_THAT(compute(supervisor, binary("Add")), ElementsAre(2, 4, 6));
}

TEST(Supervisor, ASlowLeakCostsNoCase) {
  Supervisor supervisor(faulty("fault=leak"));
  const std::vector<pid_t> first = children();
  for (int i = 0; i < 40; ++i)
    ASSERT_THAT(compute(supervisor, binary("Add"), {.memory_bytes = 300 << 20}), ElementsAre(2, 4, 6));
  EXPECT_NE(children(), first);
}

TEST(Supervisor, PrintingDoesNotDisturbTheProtocol) {
  Supervisor supervisor(faulty("fault=print"));
  for (int i = 0; i < 2; ++i) EXPECT_THAT(compute(supervisor, binary("Add")), ElementsAre(2, 4, 6));
}

TEST(Supervisor, AnUnwrittenElementIsFiniteAndDiffersBetweenRuns) {
  Supervisor supervisor(faulty("fault=unwritten"));
  compute(supervisor, binary("Add"));
  const Tensor first = supervisor.outputs()[0].clone();
  EXPECT_EQ(first.bytes().back(), supervisor.poison());
  supervisor.run();
  const Tensor second = supervisor.outputs()[0];
  for (const DTypeInfo& type : all_dtypes()) {
    if (type.bits > 32) continue;
    const TensorType view{type.dtype, {96 / type.bits}};
    const double a = first.viewed_as(view).reals().back();
    const double b = second.viewed_as(view).reals().back();
    EXPECT_TRUE(std::isfinite(a) && std::isfinite(b) && a != b && std::abs(a) > 1 && std::abs(b) > 1)
        << type.name;
  }
}

TEST(Supervisor, ANewWorkerTakesOverTheCompiledModel) {
  Supervisor supervisor({});
  compute(supervisor, binary("Add"));
  const pid_t worker = children().at(0);
  EXPECT_EQ(getpgid(worker), worker);
  kill(worker, SIGKILL);
  siginfo_t info{};
  waitid(P_PID, worker, &info, WEXITED | WNOWAIT);
  supervisor.run();
  EXPECT_THAT(supervisor.outputs()[0].reals(), ElementsAre(2, 4, 6));
}

TEST(Supervisor, AWorkerOutlivesTheThreadThatStartedIt) {
  std::optional<Supervisor> supervisor;
  pid_t worker = 0;
  std::thread([&] {
    supervisor.emplace(BackendSpec{});
    worker = children().at(0);
  }).join();
  compute(*supervisor, binary("Add"));
  EXPECT_EQ(kill(worker, 0), 0);
  supervisor.reset();
  EXPECT_EQ(kill(worker, 0), -1);
}

TEST(Supervisor, AHungWorkerDiesWithItsSupervisor) {
  // The worker inherits this pipe, which therefore closes only when it is dead.
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const worker::Descriptor watched(ends[0]);
  const pid_t parent = fork();
  if (parent == 0) {
    Supervisor supervisor(faulty("fault=hang"));
    supervisor.compile(binary("Add"), {});
    ualarm(100'000, 0);
    supervisor.run();
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  waitpid(parent, &status, 0);
  EXPECT_EQ(WTERMSIG(status), SIGALRM);
  pollfd closed{watched.get(), POLLIN};
  EXPECT_EQ(poll(&closed, 1, 30'000), 1);
}

TEST(OnnxRuntime, GivesOutputsThatNoKernelWrites) {
  Supervisor supervisor({});
  compute(supervisor, program_of(R"((float[2] x, float[3] unused, float[4, 5] measured)
      => (float[2] x, float[2] y, float[2] y, int64[2] folded, float[2] same) {
        y = Neg(x)
        folded = Shape(measured)
        same = Identity(x)
      })"));
  std::vector<std::vector<double>> outputs;
  for (const Tensor& output : supervisor.outputs()) outputs.push_back(output.reals());
  EXPECT_EQ(outputs, (std::vector<std::vector<double>>{{1, 2}, {-1, -2}, {-1, -2}, {4, 5}, {1, 2}}));
}

TEST(OnnxRuntime, TakesScalarsEmptyTensorsAndNarrowTypes) {
  Supervisor supervisor({});
  EXPECT_THAT(compute(supervisor, program_of("(float x) => (float y) { y = Neg(x) }")), ElementsAre(-1));
  EXPECT_THAT(compute(supervisor, binary("Add", 0)), ElementsAre());
  for (const std::string_view type :
       {"int4", "uint4", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "bfloat16"}) {
    SCOPED_TRACE(type);
    const int code = std::to_underlying(parse_dtype(type));
    EXPECT_THAT(compute(supervisor,
                        program_of(fmt::format("({}[3] x) => (float[3] y) {{ y = Cast<to=1>(x) }}", type))),
                ElementsAre(1, 2, 3));
    EXPECT_THAT(compute(supervisor, program_of(fmt::format(
                                        "(float[3] x) => ({}[3] y) {{ y = Cast<to={}>(x) }}", type, code))),
                ElementsAre(1, 2, 3));
  }
}

TEST(OnnxRuntime, AnOutputOfAnotherShapeOrTypeIsWrong) {
  Supervisor supervisor({});
  const auto expecting = [&](const std::string& graph, const TensorType& type) {
    return [&supervisor, graph, type] {
      Submission program = program_of(graph);
      program.outputs[0].type = type;
      compute(supervisor, program);
    };
  };
  EXPECT_THAT(
      expecting("(int64[2] s) => (float[M, N] y) { y = ConstantOfShape(s) }", {DType::float32, {2, 1}}),
      fails_as(Failure::wrong, "output 'y' has shape [1, 2], not [2, 1]"));
  EXPECT_THAT(expecting("() => (float[M, N] y) <int64[2] s = {1, 2}> { y = ConstantOfShape(s) }",
                        {DType::float32, {2, 1}}),
              fails_as(Failure::wrong, "output 'y' has shape [1, 2], not [2, 1]"));
  EXPECT_THAT(expecting("(float[2] x) => (float[2] y) { y = Neg(x) }", {DType::int32, {2}}),
              fails_as(Failure::wrong, "element type 1, not 6"));
}

TEST(OnnxRuntime, RefusalsAreUnsupported) {
  Supervisor supervisor({});
  const auto running = [&](const onnx::ModelProto& model) {
    return [&supervisor, model] { compute(supervisor, program_of(model)); };
  };
  const std::string negate = "(float[2] x) => (float[2] y) { y = Neg(x) }";
  EXPECT_THAT(running(parse(negate, 99)), fails_as(Failure::unsupported, "pset 99"));
  EXPECT_THAT(running(parse(negate, 21, 99)), fails_as(Failure::unsupported, "IR version"));
  EXPECT_THAT(running(parse("(double[2] x) => (double[2] y) { y = Atanh(x) }")),
              fails_as(Failure::unsupported, "Atanh"));
  EXPECT_THAT(running(parse("(bool[3] x, int64[1] i, bool[1] u) => (bool[3] y) { y = "
                            "ScatterElements<reduction=\"max\">(x, i, u) }")),
              fails_as(Failure::unsupported, "bool data type is not supported"));
  EXPECT_THAT(running(parse("(float[2] x, int64[1] s) => (float[2] y) { y = Reshape(x, s) }")),
              fails_as(Failure::error, "cannot be reshaped"));
}

TEST(OnnxRuntime, FindsExternalData) {
  const fs::path folder = fs::path(testing::TempDir()) / fmt::format("opsmith-external-{}", getpid());
  fs::create_directories(folder);
  const std::array<float, 2> weights{10, 20};
  std::ofstream(folder / "weights.bin").write(reinterpret_cast<const char*>(weights.data()), sizeof weights);
  Submission program = program_of(
      R"((float[2] x) => (float[2] y) <float[2] w = ["location": "weights.bin"]> { y = Add(x, w) })");
  program.folder = fs::relative(folder);
  Supervisor supervisor({});
  EXPECT_THAT(compute(supervisor, program), ElementsAre(11, 22));
  fs::remove_all(folder);
}

}  // namespace
}  // namespace opsmith
