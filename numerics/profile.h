#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace opsmith {

/// How far a computed value may lie from the true one, before it is rounded to its type.
struct Budget {
  double ulp = 0;               ///< Of the result.
  double ulp_per_input = 0;     ///< Further ULP of the result for each unit of the operand's magnitude.
  double ulp_of_one = 0;        ///< An absolute error, in ULP of 1.
  double ulp_of_input = 0;      ///< An absolute error, in ULP of the operand.
  double smallest_normals = 0;  ///< An absolute error, in multiples of the smallest normal number.
  double half_ulp = 0;          ///< Further ULP of a 16-bit type; the rest then count in float32.
};

/// What a correct compiler is allowed to do. The built-in ones are the files in `numerics/profiles/`.
struct Profile {
  std::string name;
  bool keeps_wide = false;         ///< A float may stay in a wider float type between nodes.
  bool reassociates = false;       ///< Chains of additions are one sum, in any order.
  bool folds_scales = false;       ///< A factor after a product sum may move into its weights.
  bool factors = false;            ///< A factor may move into or out of any sum.
  bool one_pass_variance = false;  ///< Variance may be E[x^2] - E[x]^2.
  bool requantises_off_by_one = false;
  bool flushes_subnormals = false;
  bool half_accumulators = false;  ///< 16-bit types may accumulate in their own precision.
  bool finite_only = false;        ///< Inputs hold no NaN or infinity.
  std::map<std::string, Budget, std::less<>> budgets;  ///< By function; one that is missing is exact.

  Budget budget(std::string_view function) const;
};

/// `portable`, `strict`, `fast-math`, or the path of a profile file. Throws InvalidInput.
Profile load_profile(const std::string& name_or_path);

const Profile& portable_profile();

}  // namespace opsmith
