// Workers behind --via: a real sshd, and an aarch64 worker in a real emulator.

#include "tests/cli/program.h"
#include "tests/compilers/server.h"

namespace opsmith {
namespace {

using testing::HasSubstr;

class Devices : public Program {
 protected:
  static std::string via(const std::string& command) { return " --via " + shell_line({command}); }
};

TEST_F(Devices, ARemoteWorkersFaultsAreTheCompilers) {
  files_.write_graph("abs.json", "Abs");
  for (const auto& [fault, verdict] :
       {std::pair{"crash", "crash"}, {"hang", "timeout"}, {"overrun", "wrong"}}) {
    expect(1, "run abs.json --timeout 1s" + via("env") + faulty(std::string("fault=") + fault));
    EXPECT_EQ(results().at("abs.json").at("verdict"), verdict) << fault;
    EXPECT_THAT(results().at("abs.json").at("replay").get<std::string>(), HasSubstr("--via env"));
  }
}

TEST_F(Devices, ACommandThatReachesNoWorkerIsNamed) {
  const Ran ran = expect(2, "fuzz add" + via("echo no route >&2; false"));
  EXPECT_THAT(ran.err,
              HasSubstr("is out of reach: the worker exited with status 1; it last printed: no route"));
  EXPECT_EQ(summary().at("cases"), 0);
}

TEST_F(Devices, ASimulatorIsCheckedButNotTimed) {
  files_.write_graph("abs.json", "Abs");
  expect(0, "run abs.json --backend onnxruntime:timed=no" + via("env"));
  expect(2, "baseline update abs.json --baseline b.json --backend onnxruntime:timed=no" + via("env"));
  EXPECT_EQ(results().at("abs.json").at("verdict"), "inconclusive");
  EXPECT_THAT(results().at("abs.json").at("reason").get<std::string>(), HasSubstr("untimed"));
}

TEST_F(Devices, TheWorkerAndAPluginCrossCompileAndRunInAnEmulator) {
  if (shell("command -v qemu-aarch64 && command -v aarch64-linux-gnu-g++").status != 0)
    GTEST_SKIP() << "needs Debian's qemu-user and g++-aarch64-linux-gnu";
  const Ran built = shell(
      fmt::format("cmake -S {} -B board -G Ninja -DOPSMITH_WORKER_ONLY=ON -DCMAKE_SYSTEM_NAME=Linux "
                  "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc "
                  "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache && cmake --build board --target opsmith-worker relu",
                  shell_line({OPSMITH_SOURCE_DIR})));
  ASSERT_EQ(built.status, 0) << built;
  expect(0,
         "fuzz relu --dtype float32 --cases 40 --seed 1 --backend plugin:lib=board/lib/librelu.so,timed=no" +
             via("qemu-aarch64 -L /usr/aarch64-linux-gnu board/bin/opsmith-worker"));
  EXPECT_EQ(summary().at("verdicts").at("pass"), 40);
}

class Ssh : public Devices {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists("/usr/sbin/sshd")) GTEST_SKIP() << "needs Debian's openssh-server";
    ASSERT_EQ(
        shell("ssh-keygen -q -t ed25519 -N '' -f host && ssh-keygen -q -t ed25519 -N '' -f user").status, 0);
    server_.emplace(shell_line({"/usr/sbin/sshd", "-D", "-q", "-f", "/dev/null", "-h", files_ / "host",
                                fmt::format("-oListenAddress=127.0.0.1:{}", port_), "-oStrictModes=no",
                                "-oPidFile=none", "-oAuthorizedKeysFile=" + (files_ / "user.pub").string()}),
                    port_);
  }

  /// A device that notes the processes of its connection in a file.
  std::string device(const std::string& name) const {
    return via(
        fmt::format("ssh -q -F none -i user -p {} -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null "
                    "127.0.0.1 'echo $PPID $$ >{}; exec'",
                    port_, (files_ / name).string()));
  }

  /// Kills a device once the run is under way.
  Ran run_and_kill(const std::string& devices, const std::string& victim) const {
    return shell(
        fmt::format(R"({} fuzz add --shape 8 --shape 8 --dtype float32 --cases 6000 --seed 1 --out out {} &
      until [ -s {victim} ] && [ -s out/results.jsonl ]; do sleep 0.01; done
      kill -9 $(cat {victim})
      wait $!)",
                    program(), devices, fmt::arg("victim", victim)));
  }

  uint16_t port_ = free_port();
  std::optional<Server> server_;
};

TEST_F(Ssh, GivesTheVerdictsOfALocalRun) {
  const std::string run = "run " + shell_line({OPSMITH_SOURCE_DIR "/corpus/optimizer"});
  const auto verdicts = [&](const std::string& where) {
    expect(0, run + where);
    std::map<std::string, Json> all = results();
    for (auto& [name, result] : all) result.erase("replay");
    return all;
  };
  EXPECT_EQ(verdicts(device("a")), verdicts(""));
}

TEST_F(Ssh, LosingOneOfTwoDevicesLosesNoCaseAndBlamesNoCompiler) {
  const Ran ran = run_and_kill(device("a") + device("b"), "b");
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_THAT(ran.err, HasSubstr("the other devices take its cases"));
  EXPECT_EQ(summary().at("cases"), 6000);
  EXPECT_EQ(summary().at("verdicts").at("pass"), 6000);
}

TEST_F(Ssh, LosingTheLastDeviceStopsTheRunAndKeepsItsResults) {
  const Ran ran = run_and_kill(device("a"), "a");
  EXPECT_EQ(ran.status, 2) << ran;
  EXPECT_THAT(ran.err, HasSubstr("is out of reach"));
  EXPECT_EQ(summary().at("complete"), false);
  EXPECT_GT(summary().at("cases"), 0);
  EXPECT_EQ(summary().at("verdicts").at("pass"), summary().at("cases"));
}

}  // namespace
}  // namespace opsmith
