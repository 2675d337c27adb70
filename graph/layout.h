#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/shape.h"

namespace opsmith {

/// How a tensor's logical axes are ordered and blocked in memory, outermost dimension first.
///
/// A letter names an axis, in either case, and a number before a later use of it is the size of a block.
/// `NCHW8c` stores [N, C, H, W] as [N, C/8, H, W, 8], and `oihw8i32o4i` stores [O, I, H, W] as
/// [O/32, I/32, H, W, 8, 32, 4]. Extents are padded up to whole blocks. A layout may name only the last axes
/// of a tensor, and then leaves those before them alone: `FRACTAL_NZ` is `WH16h16w`.
struct Layout {
  struct Dimension {
    char axis = 0;      ///< In upper case.
    int64_t block = 0;  ///< Its extent, or 0 for the dimension that counts the axis's whole blocks.
    bool operator==(const Dimension&) const = default;
  };
  std::vector<Dimension> dimensions;
  /// The name gave no block sizes (`NCHWc`, `FRACTAL_NZ`), so they are only the usual ones.
  bool has_open_blocks = false;

  /// Each axis once, in the order of their outermost dimensions.
  std::string axes() const;
  /// The product of an axis's blocks, which its extent is padded to a multiple of.
  int64_t block_size(char axis) const;
  /// With open blocks taken from a tensor that is stored this way.
  Layout fitted_to(const Shape& stored) const;

  // `logical_axes` names the last axes of the logical tensor, such as "NCHW".
  /// Where an axis stands in a logical tensor of some rank.
  size_t position(char axis, std::string_view logical_axes, size_t rank) const;
  Shape stored_shape(const Shape& logical, std::string_view logical_axes) const;
  /// The inverse, which includes the padding.
  Shape padded_shape(const Shape& stored, std::string_view logical_axes) const;

  bool operator==(const Layout&) const = default;
};

/// Takes the notation above, ignoring hyphens, and the names `FRACTAL_NZ` and `NC1HWC0`.
Layout parse_layout(std::string_view text);

/// `NCHW8c`; `parse_layout` reads it back.
std::string to_string(const Layout& layout);

}  // namespace opsmith
