#pragma once

// SLEEF's functions, applied in place to one vector's worth of doubles. They take their
// arguments in vector registers, which are used only in a file that is compiled for such vectors as a
// whole. So sleef.cpp is compiled once for each width, and Highway's kernels reach it through memory.

namespace opsmith::simd {

template <int lanes>
struct Sleef {
  using Function = void (*)(double* x);
  Function exp, expm1, log, log1p, erf, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh,
      atanh;
  void (*pow)(double* x, const double* y);

  static const Sleef precise;  ///< Within 1 ULP.
  static const Sleef quick;    ///< Within 3.5.
};

template <>
const Sleef<2> Sleef<2>::precise;
template <>
const Sleef<2> Sleef<2>::quick;
template <>
const Sleef<4> Sleef<4>::precise;
template <>
const Sleef<4> Sleef<4>::quick;
template <>
const Sleef<8> Sleef<8>::precise;
template <>
const Sleef<8> Sleef<8>::quick;

}  // namespace opsmith::simd
