#include "graph/dtype.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

using enum DType;
using enum Specials;

constexpr auto dtypes = std::to_array<DTypeInfo>({
    {boolean, "bool", "bool", Kind::boolean, 8, {}},
    {int8, "int8", "int8", Kind::signed_integer, 8, {}},
    {int16, "int16", "int16", Kind::signed_integer, 16, {}},
    {int32, "int32", "int32", Kind::signed_integer, 32, {}},
    {int64, "int64", "int64", Kind::signed_integer, 64, {}},
    {uint8, "uint8", "uint8", Kind::unsigned_integer, 8, {}},
    {uint16, "uint16", "uint16", Kind::unsigned_integer, 16, {}},
    {uint32, "uint32", "uint32", Kind::unsigned_integer, 32, {}},
    {uint64, "uint64", "uint64", Kind::unsigned_integer, 64, {}},
    {float16, "float16", "float16", Kind::floating, 16, {11, -14, 65504, ieee}},
    {bfloat16, "bfloat16", "bfloat16", Kind::floating, 16, {8, -126, 0x1.fep127, ieee}},
    {float32, "float32", "float", Kind::floating, 32, {24, -126, std::numeric_limits<float>::max(), ieee}},
    {float64, "float64", "double", Kind::floating, 64, {53, -1022, std::numeric_limits<double>::max(), ieee}},
    {float8e4m3fn, "float8e4m3fn", "float8e4m3fn", Kind::floating, 8, {4, -6, 448, nan_at_top}},
    {float8e4m3fnuz,
     "float8e4m3fnuz",
     "float8e4m3fnuz",
     Kind::floating,
     8,
     {4, -7, 240, nan_at_negative_zero}},
    {float8e5m2, "float8e5m2", "float8e5m2", Kind::floating, 8, {3, -14, 57344, ieee}},
    {float8e5m2fnuz,
     "float8e5m2fnuz",
     "float8e5m2fnuz",
     Kind::floating,
     8,
     {3, -15, 57344, nan_at_negative_zero}},
    {float4e2m1, "float4e2m1", "float4e2m1", Kind::floating, 4, {2, 0, 6, none}},
    {int4, "int4", "int4", Kind::signed_integer, 4, {}},
    {uint4, "uint4", "uint4", Kind::unsigned_integer, 4, {}},
    {complex64, "complex64", "complex64", Kind::complex, 64, {}},
});

constexpr auto short_names = std::to_array<std::pair<std::string_view, DType>>({
    {"boolean", boolean},
    {"half", float16},
    {"f16", float16},
    {"fp16", float16},
    {"bf16", bfloat16},
    {"f32", float32},
    {"fp32", float32},
    {"f64", float64},
    {"fp64", float64},
    {"i8", int8},
    {"i16", int16},
    {"i32", int32},
    {"i64", int64},
    {"u8", uint8},
    {"u16", uint16},
    {"u32", uint32},
    {"u64", uint64},
});

}  // namespace

constinit const std::array<const DTypeInfo*, 32> dtypes_by_code = [] {
  std::array<const DTypeInfo*, 32> table{};
  for (const DTypeInfo& entry : dtypes) table.at(std::to_underlying(entry.dtype)) = &entry;
  return table;
}();

std::span<const DTypeInfo> all_dtypes() { return dtypes; }

DType parse_dtype(std::string_view name) {
  const std::string key = lookup_key(name);
  for (const DTypeInfo& entry : dtypes) {
    if (key == entry.name || key == entry.onnx_name) return entry.dtype;
  }
  for (const auto& [short_name, dtype] : short_names) {
    if (key == short_name) return dtype;
  }
  std::vector<std::string_view> names;
  for (const DTypeInfo& entry : dtypes) names.push_back(entry.name);
  fail("unknown data type '{}'{}", name, did_you_mean(name, names));
}

std::optional<DType> dtype_from_onnx(int64_t code) {
  if (code < 0 || code >= std::ssize(dtypes_by_code) || dtypes_by_code[code] == nullptr) return std::nullopt;
  return dtypes_by_code[code]->dtype;
}

Int128 lowest_integer(DType dtype) {
  return info(dtype).kind == Kind::signed_integer ? -(Int128{1} << (info(dtype).bits - 1)) : 0;
}

Int128 highest_integer(DType dtype) {
  return dtype == boolean ? 1 : lowest_integer(dtype) + (Int128{1} << info(dtype).bits) - 1;
}

}  // namespace opsmith
