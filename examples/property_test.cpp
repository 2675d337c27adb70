// States a property of your own over generated graphs. Link it with opsmith::opsmith and RapidCheck.

#include <gtest/gtest.h>
#include <opsmith/rapidcheck.h>
#include <rapidcheck/gtest.h>

namespace {

// If this fails, RapidCheck shrinks the case and prints the smallest graph that still breaks it.
RC_GTEST_PROP(Example, SumsAndProductsAreRightAtEveryLevelOfOptimisation, ()) {
  const opsmith::TestCase drawn =
      *opsmith::cases({.operators = {"add", "mul"}, .dtype = "float32", .nodes = 1, .opset = 21});
  const std::string level = *rc::gen::element<std::string>("none", "basic", "all");
  const opsmith::CaseOutcome outcome = drawn.check("onnxruntime:opt=" + level);
  RC_PRE(outcome.verdict != "inconclusive");
  RC_LOG() << outcome.reason;
  RC_ASSERT(outcome.verdict == "pass");
}

}  // namespace
