#include "graph/layout.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

constexpr int64_t usual_block = 8;
constexpr int64_t largest_block = 1 << 20;

Layout with_open_blocks(Layout layout) {
  layout.has_open_blocks = true;
  return layout;
}

size_t leading_rank(const Layout& layout, const Shape& stored) {
  require(stored.size() >= layout.dimensions.size(), "layout {} has {} dimensions, and shape {} has fewer",
          to_string(layout), layout.dimensions.size(), stored);
  return stored.size() - layout.dimensions.size();
}

}  // namespace

std::string Layout::axes() const {
  std::string letters;
  for (const Dimension& dimension : dimensions) {
    if (dimension.block == 0) letters.push_back(dimension.axis);
  }
  return letters;
}

int64_t Layout::block_size(char axis) const {
  int64_t size = 1;
  for (const Dimension& dimension : dimensions) {
    if (dimension.axis != axis || dimension.block == 0) continue;
    require(dimension.block <= largest_block / size, "the blocks of axis {} are past the limit of {}", axis,
            largest_block);
    size *= dimension.block;
  }
  return size;
}

Layout Layout::fitted_to(const Shape& stored) const {
  Layout fitted{.dimensions = dimensions};
  size_t at = leading_rank(*this, stored);
  for (Dimension& dimension : fitted.dimensions) {
    if (has_open_blocks && dimension.block > 0) dimension.block = std::max<int64_t>(stored[at], 1);
    ++at;
  }
  return fitted;
}

size_t Layout::position(char axis, std::string_view logical_axes, size_t rank) const {
  const std::string own = axes();
  require(rank >= own.size(), "layout {} needs {} axes, not {}", to_string(*this), own.size(), rank);
  const std::string_view last =
      logical_axes.substr(logical_axes.size() - std::min(own.size(), logical_axes.size()));
  require(std::ranges::is_permutation(own, last), "layout {} does not fit the axes {}", to_string(*this),
          logical_axes);
  return rank - own.size() + last.find(axis);
}

Shape Layout::stored_shape(const Shape& logical, std::string_view logical_axes) const {
  Shape stored;
  for (const auto& [axis, block] : dimensions) {
    const int64_t extent = logical[position(axis, logical_axes, logical.size())];
    stored.push_back(block > 0 ? block : (extent + block_size(axis) - 1) / block_size(axis));
  }
  stored.insert(stored.begin(), logical.begin(), logical.end() - std::ssize(axes()));
  validate(stored);
  return stored;
}

Shape Layout::padded_shape(const Shape& stored, std::string_view logical_axes) const {
  size_t at = leading_rank(*this, stored);
  Shape padded(stored.begin(), stored.end() - std::ssize(dimensions));
  padded.resize(at + axes().size(), 1);
  for (const auto& [axis, block] : dimensions) {
    require(block == 0 || block == stored[at], "shape {} does not have the blocks of layout {}", stored,
            to_string(*this));
    padded[position(axis, logical_axes, padded.size())] *= stored[at++];
  }
  return padded;
}

Layout parse_layout(std::string_view text) {
  if (lookup_key(text) == "fractalnz") return with_open_blocks(parse_layout("WH16h16w"));
  if (lookup_key(text) == "nc1hwc0") return with_open_blocks(parse_layout("NCHW16c"));
  const auto expect = [&](bool holds) {
    require(holds, "'{}' is not a layout: write it as NHWC, NCHW8c, oihw8i32o4i or FRACTAL_NZ", text);
  };
  Layout layout;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end; ++next) {
    if (*next == '-') continue;
    int64_t block = 0;
    const char* const letter = std::from_chars(next, end, block).ptr;
    expect(letter != end && std::isalpha(static_cast<unsigned char>(*letter)) != 0);
    const auto axis = static_cast<char>(std::toupper(*letter));
    const bool is_block = layout.axes().contains(axis);
    if (letter != next) {
      expect(is_block && block > 0);
    } else if (is_block) {
      expect(axis != *letter);
      block = usual_block;
      layout.has_open_blocks = true;
    }
    layout.dimensions.push_back({axis, block});
    expect(layout.dimensions.size() <= max_rank);
    next = letter;
  }
  expect(!layout.dimensions.empty());
  return layout;
}

std::string to_string(const Layout& layout) {
  std::string text;
  for (const auto& [axis, block] : layout.dimensions) {
    if (block > 0) text += std::to_string(block);
    text.push_back(block > 0 ? static_cast<char>(std::tolower(axis)) : axis);
  }
  return text;
}

}  // namespace opsmith
