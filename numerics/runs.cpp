#include "numerics/runs.h"

namespace opsmith {

StridedMap::StridedMap(const Shape& shape, const Ints& strides, int64_t offset) : offset_(offset) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!shape_.empty() && strides_.back() == strides[axis] * shape[axis]) {
      shape_.back() *= shape[axis];
      strides_.back() = strides[axis];
    } else {
      shape_.push_back(shape[axis]);
      strides_.push_back(strides[axis]);
    }
  }
}

Ints broadcast_strides(const Shape& from, const Shape& to) {
  Ints strides = strides_of(from);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

}  // namespace opsmith
