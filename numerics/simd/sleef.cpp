#include "numerics/simd/sleef.h"

#include <sleef.h>

#if OPSMITH_LANES == 8
#define SLEEF(f, ulp) Sleef_##f##d8_u##ulp##avx512f
#elif OPSMITH_LANES == 4
#define SLEEF(f, ulp) Sleef_##f##d4_u##ulp##avx2
#else
#define OPSMITH_LANES 2
#define SLEEF(f, ulp) Sleef_##f##d2_u##ulp
#endif

namespace opsmith::simd {
namespace {

using Vector = double __attribute__((vector_size(OPSMITH_LANES * sizeof(double)), may_alias));

template <auto function>
void in_place(double* x) {
  auto* const vector = reinterpret_cast<Vector*>(x);
  *vector = function(*vector);
}

void raise(double* x, const double* y) {
  auto* const vector = reinterpret_cast<Vector*>(x);
  *vector = SLEEF(pow, 10)(*vector, *reinterpret_cast<const Vector*>(y));
}

constexpr Sleef<OPSMITH_LANES> within_one_ulp = {
    .exp = in_place<SLEEF(exp, 10)>,
    .expm1 = in_place<SLEEF(expm1, 10)>,
    .log = in_place<SLEEF(log, 10)>,
    .log1p = in_place<SLEEF(log1p, 10)>,
    .erf = in_place<SLEEF(erf, 10)>,
    .sin = in_place<SLEEF(sin, 10)>,
    .cos = in_place<SLEEF(cos, 10)>,
    .tan = in_place<SLEEF(tan, 10)>,
    .asin = in_place<SLEEF(asin, 10)>,
    .acos = in_place<SLEEF(acos, 10)>,
    .atan = in_place<SLEEF(atan, 10)>,
    .sinh = in_place<SLEEF(sinh, 10)>,
    .cosh = in_place<SLEEF(cosh, 10)>,
    .tanh = in_place<SLEEF(tanh, 10)>,
    .asinh = in_place<SLEEF(asinh, 10)>,
    .acosh = in_place<SLEEF(acosh, 10)>,
    .atanh = in_place<SLEEF(atanh, 10)>,
    .pow = raise,
};

}  // namespace

template <>
const Sleef<OPSMITH_LANES> Sleef<OPSMITH_LANES>::precise = within_one_ulp;

template <>
const Sleef<OPSMITH_LANES> Sleef<OPSMITH_LANES>::quick = [] {
  Sleef functions = within_one_ulp;
  functions.log = in_place<SLEEF(log, 35)>;
  functions.sin = in_place<SLEEF(sin, 35)>;
  functions.cos = in_place<SLEEF(cos, 35)>;
  functions.asin = in_place<SLEEF(asin, 35)>;
  functions.acos = in_place<SLEEF(acos, 35)>;
  functions.atan = in_place<SLEEF(atan, 35)>;
  functions.sinh = in_place<SLEEF(sinh, 35)>;
  functions.cosh = in_place<SLEEF(cosh, 35)>;
  functions.tanh = in_place<SLEEF(tanh, 35)>;
  return functions;
}();

}  // namespace opsmith::simd
