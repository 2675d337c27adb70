#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace opsmith {

/// Holds every value of every integer type, and any sum or difference of two.
using Int128 = __int128;

/// Element types, numbered as in ONNX's TensorProto.
enum class DType : uint8_t {
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  complex64 = 14,
  bfloat16 = 16,
  float8e4m3fn = 17,
  float8e4m3fnuz = 18,
  float8e5m2 = 19,
  float8e5m2fnuz = 20,
  uint4 = 21,
  int4 = 22,
  float4e2m1 = 23,
};

enum class Kind : uint8_t { boolean, signed_integer, unsigned_integer, floating, complex };

/// How a float type spends its highest codes.
enum class Specials : uint8_t { ieee, nan_at_top, nan_at_negative_zero, none };

/// For the exponents of normal doubles.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

struct FloatFormat {
  int precision = 0;     ///< Significand bits, the implicit one included.
  int min_exponent = 0;  ///< Of the smallest normal number.
  double max = 0;        ///< The largest finite number.
  Specials specials = Specials::ieee;

  double epsilon() const { return power_of_two(1 - precision); }  ///< One ULP of 1.
  double min_normal() const { return power_of_two(min_exponent); }
  double min_subnormal() const { return min_normal() * epsilon(); }
};

struct DTypeInfo {
  DType dtype{};
  std::string_view name;       ///< As NumPy spells it.
  std::string_view onnx_name;  ///< As ONNX's type constraints spell it.
  Kind kind{};
  int bits = 0;
  FloatFormat format;  ///< Floats only.
};

/// Null where ONNX has a type that opsmith lacks.
extern const std::array<const DTypeInfo*, 32> dtypes_by_code;

inline const DTypeInfo& info(DType dtype) { return *dtypes_by_code[std::to_underlying(dtype)]; }
std::span<const DTypeInfo> all_dtypes();

/// Takes NumPy's and ONNX's names and the usual short ones (`f32`, `fp16`, `half`), in any case.
DType parse_dtype(std::string_view name);
std::optional<DType> dtype_from_onnx(int64_t code);

inline bool is_float(DType dtype) { return info(dtype).kind == Kind::floating; }
inline bool is_unsigned(DType dtype) { return info(dtype).kind == Kind::unsigned_integer; }
inline bool is_integer(DType dtype) { return is_unsigned(dtype) || info(dtype).kind == Kind::signed_integer; }

/// Lets fmt print a type by name.
inline std::string_view format_as(DType dtype) { return info(dtype).name; }

/// The limits of an integer type or bool.
Int128 lowest_integer(DType dtype);
Int128 highest_integer(DType dtype);

}  // namespace opsmith
