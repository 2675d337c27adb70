#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/dtype.h"
#include "graph/shape.h"

namespace opsmith {

struct TensorType {
  DType dtype = DType::float32;
  Shape shape;

  int64_t size() const { return element_count(shape); }
  int64_t rank() const { return std::ssize(shape); }
  /// Four-bit types are packed as in ONNX, two to a byte with the first in the low bits.
  int64_t byte_count() const { return ((size() * info(dtype).bits) + 7) / 8; }
  bool operator==(const TensorType&) const = default;
};

/// `float32[677, 1474]`.
std::string to_string(const TensorType& type);

/// The same bytes without a complex type: complex64[S] is float32[S, 2]. Lowered graphs use only these.
TensorType storage_type(TensorType type);

/// A dense, row-major array. Copies share their bytes, which may lie in memory shared with a worker.
class Tensor {
 public:
  Tensor() = default;
  /// Zeros.
  explicit Tensor(TensorType type);
  /// Over bytes that `data` keeps alive.
  Tensor(TensorType type, std::shared_ptr<std::byte> data) : type_(std::move(type)), data_(std::move(data)) {}

  static Tensor of_reals(TensorType type, std::span<const double> values);
  static Tensor of_integers(TensorType type, std::span<const int64_t> values);
  static Tensor filled(TensorType type, double value);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return type_.size(); }
  std::span<std::byte> bytes() const { return {data_.get(), static_cast<size_t>(type_.byte_count())}; }

  /// The same bytes under another type of the same length.
  Tensor viewed_as(TensorType type) const;
  /// A copy with bytes of its own.
  Tensor clone() const;

  /// Elements by row-major position, converted. Setting a float rounds to nearest; an integer wraps.
  double real(int64_t index) const;
  Int128 integer(int64_t index) const;
  void set_real(int64_t index, double value) const;
  void set_integer(int64_t index, Int128 value) const;

  std::vector<double> reals() const;
  Ints integers() const;

  /// Same type, same bits.
  bool operator==(const Tensor& other) const;

 private:
  uint64_t code(int64_t index) const;
  void set_code(int64_t index, uint64_t code) const;

  TensorType type_{DType::float32, {0}};
  std::shared_ptr<std::byte> data_;
};

}  // namespace opsmith
