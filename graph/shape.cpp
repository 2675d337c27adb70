#include "graph/shape.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <functional>
#include <numeric>
#include <ranges>

#include "graph/errors.h"

namespace opsmith {
namespace {

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

}  // namespace

void validate(const Shape& shape) {
  require(shape.size() <= max_rank, "rank {} is past the limit of {}", shape.size(), max_rank);
  int64_t count = 1;
  for (const int64_t extent : shape) {
    require(extent >= 0, "shape {} has a negative extent", shape);
    require(extent <= max_elements / count, "shape {} is past the limit of 2^40 elements", shape);
    count *= std::max<int64_t>(extent, 1);
  }
}

Ints strides_of(const Shape& shape) {
  Ints strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1}, std::multiplies{});
  return strides;
}

Ints coordinates_of(int64_t index, const Shape& shape) {
  Ints coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) coordinates[axis] = index % shape[axis];
  return coordinates;
}

Ints first_integers(int64_t count) {
  Ints integers(count);
  std::ranges::iota(integers, 0);
  return integers;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto extent = result.end() - std::ssize(shorter);
  for (const int64_t other : shorter) {
    require(*extent == other || *extent == 1 || other == 1,
            "shapes {} and {} do not broadcast: extents {} and {} differ and neither is 1", a, b, *extent,
            other);
    if (*extent == 1) *extent = other;
    ++extent;
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                                [](int64_t a, int64_t b) { return a == b || a == 1; });
}

int64_t normalize_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Shape parse_shape(std::string_view text) {
  const std::string plain = boost::replace_all_copy(std::string(text), "×", "x");
  std::string_view rest = trimmed(plain);
  const bool bracketed =
      (rest.starts_with('(') && rest.ends_with(')')) || (rest.starts_with('[') && rest.ends_with(']'));
  if (bracketed) rest = trimmed(rest.substr(1, rest.size() - 2));
  const auto expect = [&](bool holds) {
    require(holds, "'{}' is not a shape: write it as 677x1474, 677,1474 or (677, 1474), and a scalar as []",
            text);
  };
  expect(bracketed || !rest.empty());
  Shape shape;
  while (!rest.empty()) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), shape.emplace_back());
    expect(error == std::errc{});
    rest = trimmed(rest.substr(end - rest.data()));
    if (rest.find_first_of("xX*,") == 0) {
      expect(rest.size() > 1 || rest == ",");  // Python writes (5,).
      rest = trimmed(rest.substr(1));
    }
  }
  validate(shape);
  return shape;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  return text.empty() ? "[]" : text;
}

}  // namespace opsmith
