#include "runner/recomputation.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ops/builder.h"
#include "runner/exposure.h"

namespace opsmith {
namespace {

/// A run of Sqrt(ReduceSum(x)) in which the root is that of `factor` times the exposed sum.
bool is_excused(double factor, const std::string& backend_name) {
  constexpr int64_t terms = 4096;
  constexpr float term = 0.1F;
  constexpr double sum = terms * double{term};
  GraphBuilder builder;
  const ValueId total = builder.apply("ReduceSum", {builder.input("x", {DType::float32, {terms}})});
  builder.output(builder.apply("Sqrt", {total}));
  const Model exposed = expose({std::move(builder).finish()});

  const CheckOptions options;
  Backend backend(BackendSpec::parse(backend_name));
  backend.compile(exposed, options.limits);
  for (int64_t i = 0; i < terms; ++i) backend.inputs()[0].set_real(i, term);
  backend.outputs()[0].set_real(0, std::sqrt(factor * sum));
  backend.outputs()[1].set_real(0, sum);
  return is_explained_by_recomputation(exposed.graph, 0, backend, options);
}

TEST(Recomputation, ExcusesWhatAnotherOrderOfTheSumCouldGive) {
  EXPECT_TRUE(is_excused(1 + 3e-6, "onnxruntime"));
  EXPECT_FALSE(is_excused(1.01, "onnxruntime"));
}

TEST(Recomputation, DoesNotExcuseANodeThatIsWrongAlone) {
  EXPECT_FALSE(
      is_excused(1 + 3e-6, "plugin:fault=corrupt,lib=" OPSMITH_BINARY_DIR "/lib/libopsmith_faulty.so"));
}

}  // namespace
}  // namespace opsmith
