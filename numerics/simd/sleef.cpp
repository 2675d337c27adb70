#include "numerics/simd/sleef.h"

#include <sleef.h>

#if OPSMITH_LANES == 8
#define SLEEF(f) Sleef_##f##d8_u10avx512f
#elif OPSMITH_LANES == 4
#define SLEEF(f) Sleef_##f##d4_u10avx2
#else
#define OPSMITH_LANES 2
#define SLEEF(f) Sleef_##f##d2_u10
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
  *vector = SLEEF(pow)(*vector, *reinterpret_cast<const Vector*>(y));
}

}  // namespace

template <>
const Sleef<OPSMITH_LANES> Sleef<OPSMITH_LANES>::functions = {
    .exp = in_place<SLEEF(exp)>,
    .expm1 = in_place<SLEEF(expm1)>,
    .log = in_place<SLEEF(log)>,
    .log1p = in_place<SLEEF(log1p)>,
    .erf = in_place<SLEEF(erf)>,
    .sin = in_place<SLEEF(sin)>,
    .cos = in_place<SLEEF(cos)>,
    .tan = in_place<SLEEF(tan)>,
    .asin = in_place<SLEEF(asin)>,
    .acos = in_place<SLEEF(acos)>,
    .atan = in_place<SLEEF(atan)>,
    .sinh = in_place<SLEEF(sinh)>,
    .cosh = in_place<SLEEF(cosh)>,
    .tanh = in_place<SLEEF(tanh)>,
    .asinh = in_place<SLEEF(asinh)>,
    .acosh = in_place<SLEEF(acosh)>,
    .atanh = in_place<SLEEF(atanh)>,
    .pow = raise,
};

}  // namespace opsmith::simd
