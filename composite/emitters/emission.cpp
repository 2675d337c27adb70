#include "composite/emitters/emission.h"

#include <limits>

namespace opsmith {

void require_plain(DType dtype) {
  if (info(dtype).bits < (is_float(dtype) ? 16 : 8)) fail<Inexpressible>("opsmith does not emit {}", dtype);
}

std::string hex_of(const Tensor& tensor) { return fmt::format("{:02x}", fmt::join(tensor.bytes(), "")); }

DType accumulator_for(DType dtype) {
  return is_float(dtype) && info(dtype).bits < 32 ? DType::float32 : dtype;
}

DType power_type(const Call& call) {
  if (is_float(call.dtype(0)) || call.dtype(0) == call.dtype(1)) return call.dtype(0);
  if (call.dtype(1) == DType::uint64) fail<Inexpressible>("no type holds both operands of this Pow");
  return is_float(call.dtype(1)) ? call.dtype(1) : DType::int64;
}

Tensor extreme_of(DType dtype, bool greatest) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  if (is_float(dtype)) return Tensor::filled({dtype, {}}, greatest ? infinite : -infinite);
  const Tensor scalar({dtype, {}});
  scalar.set_integer(0, greatest ? highest_integer(dtype) : lowest_integer(dtype));
  return scalar;
}

int64_t trailing_padding(const WindowAxis& axis) {
  const int64_t least = axis.covered() - axis.before - axis.extent;
  return axis.after >= least && axis.after < least + axis.stride ? axis.after : least;
}

Tensor self_padding_indices(int64_t extent, int64_t before, int64_t after, const std::string& mode) {
  Ints indices;
  for (const Run& run : self_padding(extent, before, after, mode)) {
    for (int64_t i = 0; i < run.count; ++i) indices.push_back(run.start + i);
  }
  return Tensor::of_integers({DType::int64, {std::ssize(indices)}}, indices);
}

}  // namespace opsmith
