#include "graph/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "graph/errors.h"
#include "graph/minifloat.h"

namespace opsmith {
namespace {

template <class Word>
uint64_t load(const std::byte* data, int64_t index) {
  Word word{};
  std::memcpy(&word, data + (index * sizeof(Word)), sizeof(Word));
  return word;
}

template <class Word>
void store(std::byte* data, int64_t index, uint64_t code) {
  const auto word = static_cast<Word>(code);
  std::memcpy(data + (index * sizeof(Word)), &word, sizeof(Word));
}

/// Out-of-range conversions are undefined in C++, and a file can ask for one.
Int128 truncated(double value) {
  constexpr double limit = 0x1p100;
  if (std::abs(value) < 0x1p63) return static_cast<int64_t>(value);  // One instruction.
  return value == value ? static_cast<Int128>(std::clamp(value, -limit, limit)) : 0;
}

}  // namespace

std::string to_string(const TensorType& type) { return fmt::format("{}{}", type.dtype, type.shape); }

TensorType storage_type(TensorType type) {
  if (type.dtype == DType::complex64) {
    type.dtype = DType::float32;
    type.shape.push_back(2);
  }
  return type;
}

Tensor::Tensor(TensorType type) : type_(std::move(type)) {
  const auto words = std::make_shared<uint64_t[]>((type_.byte_count() / 8) + 1);
  data_ = {words, reinterpret_cast<std::byte*>(words.get())};
}

Tensor Tensor::of_reals(TensorType type, std::span<const double> values) {
  require(type.size() == std::ssize(values), "{} values do not fill {}", values.size(), to_string(type));
  Tensor tensor(std::move(type));
  for (int64_t i = 0; i < std::ssize(values); ++i) tensor.set_real(i, values[i]);
  return tensor;
}

Tensor Tensor::of_integers(TensorType type, std::span<const int64_t> values) {
  require(type.size() == std::ssize(values), "{} values do not fill {}", values.size(), to_string(type));
  Tensor tensor(std::move(type));
  for (int64_t i = 0; i < std::ssize(values); ++i) tensor.set_integer(i, values[i]);
  return tensor;
}

Tensor Tensor::filled(TensorType type, double value) {
  Tensor tensor(std::move(type));
  const int64_t size = tensor.size();
  if (size > 0) tensor.set_real(0, value);
  const uint64_t code = tensor.code(0);
  for (int64_t i = 1; i < size && code != 0; ++i) tensor.set_code(i, code);
  return tensor;
}

Tensor Tensor::viewed_as(TensorType type) const {
  if (type.byte_count() != type_.byte_count())
    fail("{} cannot be read as {}", to_string(type_), to_string(type));
  return {std::move(type), data_};
}

Tensor Tensor::clone() const {
  Tensor copy(type_);
  std::ranges::copy(bytes(), copy.data_.get());
  return copy;
}

inline uint64_t Tensor::code(int64_t index) const {
  switch (info(dtype()).bits) {
    case 4:
      return (load<uint8_t>(data_.get(), index / 2) >> (index % 2 * 4)) & 15U;
    case 8:
      return load<uint8_t>(data_.get(), index);
    case 16:
      return load<uint16_t>(data_.get(), index);
    case 32:
      return load<uint32_t>(data_.get(), index);
    default:
      return load<uint64_t>(data_.get(), index);
  }
}

inline void Tensor::set_code(int64_t index, uint64_t code) const {
  switch (info(dtype()).bits) {
    case 4: {
      const int64_t shift = index % 2 * 4;
      const uint64_t neighbour = load<uint8_t>(data_.get(), index / 2) & ~(15U << shift);
      return store<uint8_t>(data_.get(), index / 2, neighbour | ((code & 15U) << shift));
    }
    case 8:
      return store<uint8_t>(data_.get(), index, code);
    case 16:
      return store<uint16_t>(data_.get(), index, code);
    case 32:
      return store<uint32_t>(data_.get(), index, code);
    default:
      return store<uint64_t>(data_.get(), index, code);
  }
}

double Tensor::real(int64_t index) const {
  if (dtype() == DType::float32) return std::bit_cast<float>(static_cast<uint32_t>(code(index)));
  if (dtype() == DType::float64) return std::bit_cast<double>(code(index));
  if (is_float(dtype())) return decode_minifloat(code(index), info(dtype()));
  if (is_unsigned(dtype())) return static_cast<double>(code(index));
  return static_cast<double>(static_cast<int64_t>(integer(index)));
}

Int128 Tensor::integer(int64_t index) const {
  const DTypeInfo& type = info(dtype());
  if (type.kind == Kind::floating) return truncated(real(index));
  if (type.kind != Kind::signed_integer) return code(index);
  const int unused = 64 - type.bits;
  return static_cast<int64_t>(code(index) << unused) >> unused;
}

void Tensor::set_real(int64_t index, double value) const {
  // A complex number's real part comes first.
  if (dtype() == DType::float32 || dtype() == DType::complex64)
    return set_code(index, std::bit_cast<uint32_t>(static_cast<float>(value)));
  if (dtype() == DType::float64) return set_code(index, std::bit_cast<uint64_t>(value));
  if (dtype() == DType::boolean) return set_code(index, value != 0 ? 1 : 0);
  if (is_float(dtype())) return set_code(index, encode_minifloat(value, info(dtype())));
  set_integer(index, truncated(value));
}

void Tensor::set_integer(int64_t index, Int128 value) const {
  if (is_integer(dtype())) return set_code(index, static_cast<uint64_t>(value));
  set_real(index, static_cast<double>(value));
}

std::vector<double> Tensor::reals() const {
  std::vector<double> values(size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = real(i);
  return values;
}

Ints Tensor::integers() const {
  Ints values(size());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = static_cast<int64_t>(integer(i));
  return values;
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && std::ranges::equal(bytes(), other.bytes());
}

}  // namespace opsmith
