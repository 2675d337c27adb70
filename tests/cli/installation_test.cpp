#include <unistd.h>

#include "tests/cli/program.h"

namespace opsmith {
namespace {

using testing::HasSubstr;

class Installation : public Program {
 protected:
  void SetUp() override {
    const Ran ran = shell(shell_line({CMAKE_PROGRAM, "--install", OPSMITH_BINARY_DIR, "--prefix", "first"}) +
                          " && mv first 'moved é' && chmod -R a+rwX .");
    ASSERT_EQ(ran.status, 0) << ran;
  }

  /// With no environment, and as nobody if we are root.
  Ran as_stranger(const std::string& command) const {
    return shell(fmt::format(
        "{} env -i {}", geteuid() == 0 ? "setpriv --reuid 65534 --regid 65534 --clear-groups" : "", command));
  }
};

TEST_F(Installation, WorksAloneWhereverItIsMoved) {
  const std::string graphs = " 'moved é/share/opsmith/corpus/optimizer/level0/momentum.json'";
  for (const std::string& arguments :
       {std::string("fuzz add --cases 3"), "run" + graphs, "baseline update --baseline b.json" + graphs,
        std::string("baseline show --baseline b.json")}) {
    const Ran ran = as_stranger("'moved é/bin/opsmith' " + arguments);
    EXPECT_EQ(ran.status, 0) << arguments << '\n' << ran;
  }
  const Ran outside = shell(
      "env -i ldd moved*/bin/* moved*/lib/*.so | grep '=>' | grep -v 'moved é' | grep -vE "
      "'lib(c|dl|m|pthread|rt)\\.so'");
  EXPECT_EQ(outside.out, "");
}

TEST_F(Installation, IsFoundByAnotherProject) {
  const std::string cmake = shell_line({CMAKE_PROGRAM});
  const Ran built = shell(fmt::format(
      R"({0} -G Ninja -S moved*/share/opsmith/examples/project -B built "-DCMAKE_PREFIX_PATH=$PWD/moved é" && {0} --build built)",
      cmake));
  ASSERT_EQ(built.status, 0) << built;
  const Ran ran = as_stranger("built/check_relu");
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_THAT(ran.out, HasSubstr("10 pass"));
}

}  // namespace
}  // namespace opsmith
