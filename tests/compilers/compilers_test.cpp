// The real compilers, which scripts/test installs.

#include "tests/cli/program.h"
#include "tests/compilers/server.h"
#include "worker/python.h"

namespace opsmith {
namespace {

using testing::HasSubstr;

std::string python_of(const std::string& backend) {
  return shell_line({worker::environment_of(backend) / "bin/python"});
}

class Compilers : public Program, public testing::WithParamInterface<const char*> {
 protected:
  static std::string backend(const std::string& options = {}) {
    return fmt::format(" --backend {}:{}", GetParam(), options);
  }
};

TEST_P(Compilers, PassesAnOperatorAndRealGraphsAndSaysWhereTheTimeWent) {
  expect(0, "fuzz add --shape 67x14 --shape 14 --dtype float32 --cases 2 --jobs 1" + backend());
  EXPECT_EQ(summary().at("verdicts").at("pass"), 2);

  expect(0, fmt::format("run {0}/momentum.json {0}/rmsprop.json --input-sets 1 --jobs 1{1}",
                        shell_line({OPSMITH_SOURCE_DIR "/corpus/optimizer/level0"}), backend()));
  EXPECT_EQ(summary().at("verdicts").at("pass"), 2);
  std::ifstream lines(files_ / "out/results.jsonl");
  for (std::string line; std::getline(lines, line);) {
    const Json result = Json::parse(line);
    EXPECT_GT(result.at("compile_seconds"), 0);
    EXPECT_GT(result.at("device_seconds"), 0);
    EXPECT_GT(result.at("overhead_seconds"), 0);
    EXPECT_DOUBLE_EQ(result.at("device_seconds").get<double>() + result.at("overhead_seconds").get<double>(),
                     result.at("host_seconds").get<double>());
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Compilers,
                         testing::Values("tvm", "iree", "openvino", "xla", "inductor", "akg"),
                         [](const auto& each) { return std::string(each.param); });

using Backends = Program;

/// The rules that are more than a name, and the decompositions that only emitters use.
TEST_F(Backends, EmittersMeanWhatTheOperatorsDo) {
  const std::string operators =
      "ArgMin Conv ConvTranspose CumSum Gather GatherElements GatherND MatMul MaxPool AveragePool OneHot Pad "
      "ReduceProd ScatterND Slice Tile Trilu EyeLike Shape GlobalAveragePool";
  for (const auto& [backend, cases] : {std::pair{"xla", 8}, {"inductor", 1}}) {
    expect(0, fmt::format("conform {} --dtype float32 --input-sets 1 --jobs 1 --cases {} --backend {}",
                          operators, cases, backend));
    EXPECT_GE(summary().at("verdicts").at("pass"), 17 * cases) << backend;
  }
}

TEST_F(Backends, ADecomposedOperatorIsNotRoundedToSixteenBitsAtEachStep) {
  expect(0, "conform Gelu GRU --dtype float16 --cases 3 --jobs 1 --backend xla");
  EXPECT_GE(summary().at("verdicts").at("pass"), 4);
  // Widening is only for what will be decomposed.
  expect(2, "fuzz BitCast --dtype float16 --cases 3 --jobs 1 --backend xla");
  EXPECT_EQ(summary().at("verdicts").at("unsupported"), 3);
}

TEST_F(Backends, XlaDoesNotComputeAnExposedValueAgain) {
  // Fused into the Reshape, the sums would be taken in another order than for the first output.
  files_.write("twice.json", R"({
    "input_desc": [{"tensor_name": "x", "data_type": "float32", "shape": [1, 16, 737]},
                   {"tensor_name": "w", "data_type": "float32", "shape": [16]},
                   {"tensor_name": "b", "data_type": "float32", "shape": [16]}],
    "op_desc": [{"name": "InstanceNormalization", "input_desc": ["x", "w", "b"], "output_desc": [{"tensor_name": "t"}]},
                {"name": "Reshape", "attr": {"shape": [2, 1, 4, 1474]}, "input_desc": ["t"], "output_desc": [{"tensor_name": "y"}]}],
    "output_desc": ["t", "y"]})");
  expect(0, "run twice.json --backend xla");
}

TEST_F(Backends, IreeMayComputeAnExposedSumAgainInAnotherOrder) {
  expect(0, "run --backend iree " +
                shell_line({OPSMITH_SOURCE_DIR "/corpus/transformer/level1/cross_entropy.json"}));
  EXPECT_EQ(summary().at("verdicts").at("pass"), 1);
}

TEST_F(Backends, ANanThatTvmAssumesAwayIsNotJudged) {
  files_.write("nan.json", R"({
    "input_desc": [{"tensor_name": "x", "data_type": "float32", "shape": [400]}],
    "op_desc": [{"name": "Sqrt", "input_desc": ["x"], "output_desc": [{"tensor_name": "t"}]},
                {"name": "ThresholdedRelu", "input_desc": ["t"], "output_desc": [{"tensor_name": "y"}]}]})");
  expect(0, "run nan.json --backend tvm");
  EXPECT_EQ(results().at("nan.json").at("verdict"), "pass");
}

TEST_F(Backends, DynamoNeedNotBuildAgainForAScalarThatIsNan) {
  expect(0, "fuzz add --shape [] --shape [] --dtype float64 --cases 12 --seed 1 --jobs 1 --backend inductor");
}

TEST_F(Backends, Expm1OfASubnormalNumberMayBeThatNumber) {
  expect(0, "fuzz expm1 --dtype float64 --cases 5 --seed 0 --jobs 1 --backend xla");
}

TEST_F(Backends, WhatACompilerDocumentsIsNoFinding) {
  // OpenVINO narrows int64, and IREE's integers have no sign.
  expect(0, "fuzz mul --dtype int64 --cases 10 --seed 0 --jobs 1 --backend openvino");
  expect(2, "fuzz mul --dtype float64 --cases 2 --seed 0 --jobs 1 --backend openvino");
  expect(0, "fuzz identity --shape 5 --dtype uint8 --opset 21 --cases 1 --backend iree");
  expect(0, "fuzz shape --shape 5 --dtype float32 --attr end=0 --opset 21 --cases 1 --backend tvm");
  // AKG takes no input that nothing reads.
  expect(0,
         "fuzz castlike --shape 5 --shape 1 --dtype float32 --dtype float16 --opset 21 --cases 1 "
         "--input-sets 1 --backend akg");
}

TEST_F(Backends, AkgGetsANumberAsMindSporeWritesOne) {
  files_.write("square.json", R"({
    "input_desc": [{"tensor_name": "x", "data_type": "float32", "shape": [2, 3]}],
    "op_desc": [{"name": "Pow", "output_desc": [{"tensor_name": "y"}],
                 "input_desc": ["x", {"data_type": "float32", "shape": [1, 1], "value": 2}]}]})");
  expect(0, "run square.json --input-sets 1 --backend akg");
  EXPECT_EQ(results().at("square.json").at("verdict"), "pass");
}

TEST_F(Backends, SayHowToMendWhatIsMissing) {
  const Ran ran = shell("XDG_CACHE_HOME=$PWD " + program() + " backends");
  EXPECT_THAT(ran.out, HasSubstr("usable, version 1."));
  for (const char* name : {"tvm", "iree", "openvino", "xla", "inductor", "akg"})
    EXPECT_THAT(ran.out, HasSubstr(fmt::format("run `opsmith backends install {}`", name)));
  EXPECT_THAT(expect(2, "fuzz add --backend tvm:python=nowhere").err, HasSubstr("cannot run nowhere"));
  EXPECT_THAT(expect(2, "fuzz add --backend tvm:python=" + python_of("xla")).err,
              HasSubstr("No module named"));
}

TEST_F(Backends, AFallBackToEagerModeIsAnError) {
  files_.write_graph("abs.json", "Abs");
  const Ran ran = shell("TORCHDYNAMO_DISABLE=1 " + program() + " run abs.json --backend inductor --out out");
  EXPECT_EQ(results().at("abs.json").at("verdict"), "error") << ran;
  EXPECT_THAT(ran.out, HasSubstr("fell back to eager mode"));
}

TEST_F(Backends, TheExamplePluginIsJudgedAndDeclaresItsSupport) {
  const std::string backend = " --backend plugin:lib=" + shell_line({OPSMITH_BINARY_DIR "/lib/librelu.so"});
  expect(0, "fuzz relu --dtype float32 --cases 20" + backend);
  EXPECT_EQ(summary().at("verdicts").at("pass"), 20);
  files_.write_graph("abs.json", "Abs");
  expect(1, "run abs.json" + backend);
  EXPECT_EQ(results().at("abs.json").at("reason"), "only a lone Relu is supported");
}

TEST_F(Backends, TheExampleModuleIsJudgedAndAFaultInItGetsAReproducer) {
  const std::string source = text_of(OPSMITH_SOURCE_DIR "/examples/python/numpy_backend.py");
  files_.write("numpy_backend.py", source);
  files_.write("broken.py", source + "KERNELS['Abs'] = np.positive\nprint('chatter')\n");
  const std::string backend = " --backend python:python=" + python_of("tvm") + ",module=";
  expect(0, "fuzz add --cases 60 --seed 1" + backend + "numpy_backend");
  EXPECT_EQ(summary().at("verdicts").at("pass"), 60);

  files_.write_graph("exp.json", "Exp");
  files_.write_graph("abs.json", "Abs");
  expect(1, "run exp.json abs.json" + backend + "broken");
  EXPECT_EQ(results().at("exp.json").at("verdict"), "unsupported");
  EXPECT_EQ(results().at("abs.json").at("verdict"), "wrong");
  const std::string repro = python_of("tvm") + ' ' + shell_line({findings().at(0) / "repro.py"});
  const Ran ran = shell(repro);
  EXPECT_EQ(ran.status, 1) << ran;
  EXPECT_THAT(ran.out, HasSubstr("(1 wrong)"));
  files_.write("broken.py", source);
  EXPECT_EQ(shell(repro).status, 0);
}

TEST_F(Backends, AReproducerTakesTheTypesThatNumPyLacks) {
  files_.write("zeros.py", R"(
import numpy
class prepare:
    def __init__(self, model, device): pass
    def run(self, inputs): return [numpy.zeros_like(inputs[0])]
)");
  for (const char* dtype : {"bfloat16", "float8e4m3fnuz", "int4", "float4e2m1"}) {
    expect(
        1,
        fmt::format(
            "fuzz identity --shape 9 --dtype {} --cases 1 --seed 1 --backend python:module=zeros,python={}",
            dtype, python_of("tvm")));
    EXPECT_THAT(shell(python_of("tvm") + ' ' + shell_line({findings().at(0) / "repro.py"})).out,
                HasSubstr(" wrong)"))
        << dtype;
  }
}

class TvmRemote : public Program {
 protected:
  static std::string server(const char* module, uint16_t port) {
    return fmt::format("{} -m tvm.exec.{} --host 127.0.0.1 --port {} --port-end {}", python_of("tvm"), module,
                       port, port + 1);
  }

  Ran fuzz(const std::string& variables, const std::string& options = {}) const {
    return shell(
        fmt::format("{} {} fuzz add --shape 9 --shape 9 --dtype float32 --cases 3 --backend tvm:{} --out out",
                    variables, program(), options));
  }

  void expect_to_pass(const std::string& variables, const std::string& options,
                      const std::string& backend) const {
    const Ran ran = fuzz(variables, options);
    ASSERT_EQ(ran.status, 0) << ran;
    EXPECT_EQ(summary().at("verdicts").at("pass"), 3);
    EXPECT_EQ(summary().at("backend"), backend);
  }

  uint16_t port_ = free_port();
};

TEST_F(TvmRemote, HalfASettingNamesTheOtherHalf) {
  EXPECT_THAT(fuzz("TVM_TRACKER_HOST=127.0.0.1").err, HasSubstr("TVM_TRACKER_PORT is not"));
  EXPECT_THAT(fuzz("VTA_RPC_PORT=9").err, HasSubstr("VTA_RPC_HOST is not"));
  EXPECT_THAT(fuzz("TVM_TRACKER_HOST=127.0.0.1 TVM_TRACKER_PORT=9").err, HasSubstr("key=KEY"));
  EXPECT_THAT(fuzz("", "key=board").err, HasSubstr("no tracker"));
  EXPECT_THAT(fuzz("", "rpc=127.0.0.1").err, HasSubstr("has no port"));
}

TEST_F(TvmRemote, ALocalSession) { expect_to_pass("", "rpc=local", "tvm:rpc=local"); }

TEST_F(TvmRemote, AServerAndThenItsLoss) {
  const Server device(server("rpc_server", port_), port_);
  const std::string variables = fmt::format("VTA_RPC_HOST=127.0.0.1 VTA_RPC_PORT={}", port_);
  expect_to_pass(variables, "", fmt::format("tvm:rpc=127.0.0.1:{}", port_));

  const Ran ran = shell(fmt::format(
      R"(VTA_LOCAL_SIM_RPC={} {} fuzz add --shape 9 --shape 9 --dtype float32 --cases 9999 --backend tvm --out lost &
      until [ -s lost/results.jsonl ]; do sleep 0.01; done
      kill -9 -{}
      wait $!)",
      port_, program(), device.pid()));
  EXPECT_EQ(ran.status, 2) << ran;
  EXPECT_THAT(ran.err, HasSubstr("out of reach"));
  const Json lost = document("lost/summary.json");
  EXPECT_EQ(lost.at("verdicts").at("pass"), lost.at("cases"));
  EXPECT_EQ(lost.at("backend"), fmt::format("tvm:rpc=127.0.0.1:{},timed=no", port_));
}

TEST_F(TvmRemote, ATracker) {
  const Server tracker(server("rpc_tracker", port_), port_);
  const uint16_t port = free_port();
  const Server device(fmt::format("{} --tracker 127.0.0.1:{} --key board", server("rpc_server", port), port_),
                      port);
  const std::string variables = fmt::format("TVM_TRACKER_HOST=127.0.0.1 TVM_TRACKER_PORT={}", port_);
  EXPECT_THAT(fuzz(variables, "key=phone").err, HasSubstr("no device with the key phone"));
  expect_to_pass(variables, "key=board", fmt::format("tvm:key=board,tracker=127.0.0.1:{}", port_));
}

}  // namespace
}  // namespace opsmith
