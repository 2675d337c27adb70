#include "numerics/fourier.h"

#include <algorithm>
#include <complex>
#include <numbers>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/rounding.h"

namespace opsmith {
namespace {

using Complex = std::complex<double>;

/// How many roundings of the samples' total magnitude a result may be off by. Bluestein's algorithm is the
/// worst. It turns each term by three angles of up to pi n, each rounded twice, which with the sum makes 20
/// n. It also takes three transforms of up to 4 n, with 24 at each level for a butterfly and its twiddle
/// factor.
double roundings(double n) { return (20 * n) + (3 * 24 * std::log2(4 * n)); }

struct Signal {
  std::vector<Complex> samples;
  double magnitude = 0;  ///< Infinite or NaN if a sample may be.
  double radius = 0;
};

Signal signal_at(const Intervals& x, int64_t first, int64_t count, int64_t parts,
                 const Transform& transform) {
  Signal signal;
  for (int64_t n = 0; n < count; ++n) {
    // Of a real signal's spectrum, most bins stand for their mirror images too.
    const bool mirrored = transform.inverse && transform.one_sided && n > 0 && 2 * n < transform.length;
    const double weight = mirrored ? 2 : 1;
    Complex& sample = signal.samples.emplace_back();
    for (int64_t part = 0; part < parts; ++part) {
      const Interval value = x.real(first + (n * parts) + part);
      sample += weight * ((value.low / 2) + (value.high / 2)) * (part == 0 ? Complex(1, 0) : Complex(0, 1));
      signal.magnitude += value.may_be_nan ? not_a_number : weight * std::max(-value.low, value.high);
      signal.radius += weight * (value.high - value.low) / 2;
    }
  }
  return signal;
}

void transform_all(Intervals& out, const Intervals& x, const Shape& shape, const Transform& transform,
                   const Accumulation& arithmetic) {
  const auto length = static_cast<double>(transform.length);
  std::vector<Complex> turns(transform.length);
  for (int64_t n = 0; n < transform.length; ++n)
    turns[n] =
        std::polar(1.0, (transform.inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(n) / length);
  const int64_t given = shape.end()[-2];
  const int64_t used = std::min(given, transform.inverse ? transform.bins() : transform.length);
  const double divisor = transform.inverse ? length : 1;
  const Shape result = transform.result();

  for (int64_t line = 0, at = 0; at < out.size(); ++line) {
    const Signal signal = signal_at(x, line * given * shape.back(), used, shape.back(), transform);
    // Bluestein's convolution grows by up to 2 n and 4 n before it is scaled down.
    const bool is_safe = 8 * length * length * signal.magnitude < arithmetic.partial.format.max;
    const double underflow = roundings(length) * length * arithmetic.partial.min_normal;
    const double error =
        ((signal.radius + (roundings(length) * arithmetic.unit * signal.magnitude)) / divisor) + underflow;
    for (int64_t k = 0; k < result[0]; ++k) {
      Complex sum;
      for (int64_t n = 0; is_safe && n < used; ++n)
        sum += signal.samples[n] * turns[k * n % transform.length];
      for (int64_t part = 0; part < result[1]; ++part) {
        const double value = (part == 0 ? sum.real() : sum.imag()) / divisor;
        out.set(at++, is_safe ? Interval{value - error, value + error} : Interval::anything());
      }
    }
  }
}

}  // namespace

Lazy fourier_transform(const Lazy& x, const Transform& transform, const Profile& profile) {
  const DType working = accumulator_of(x->dtype(), profile);
  TensorType type{working, x->shape()};
  std::ranges::copy(transform.result(), type.shape.end() - 2);
  const auto kernel = [shape = x->shape(), transform, arithmetic = Accumulation(profile, working, working)](
                          Intervals& out, TileOperands in) {
    transform_all(out, *in[0], shape, transform, arithmetic);
  };
  return convert(whole(type, {x}, kernel), x->dtype(), profile);
}

}  // namespace opsmith
