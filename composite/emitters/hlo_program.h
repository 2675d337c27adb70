#pragma once

#include "composite/emitters/emission.h"

namespace opsmith {

/// The body of a StableHLO function, in MLIR's generic syntax, which is the same for every operation.
class HloProgram {
 public:
  using Values = std::vector<Emitted>;

  Emitted input(const TensorType& type);
  Emitted constant(const Tensor& contents);
  /// `value` in each element.
  Emitted splat(const TensorType& type, double value);

  /// `op` has no dialect for StableHLO's own. `region` is a `combiner`.
  Emitted apply(std::string_view op, const Values& operands, const TensorType& result,
                const std::string& attributes = {}, const std::string& region = {});
  /// These broadcast their operands together.
  Emitted map(std::string_view op, const Values& operands);
  Emitted compare(std::string_view direction, const Emitted& a, const Emitted& b);
  Emitted compare(std::string_view direction, const Emitted& a, double b);
  Emitted select(const Emitted& condition, const Emitted& then, const Emitted& otherwise);

  /// For an output that later nodes read. They are judged from its observed value, and a compiler of
  /// StableHLO would otherwise be free to compute it again for them, in another order.
  Emitted settled(const Emitted& x) { return apply("optimization_barrier", {x}, x.type); }

  // These add nothing where nothing would change.
  Emitted reshape(const Emitted& x, const Shape& shape);
  Emitted broadcast(const Emitted& x, const Shape& shape);
  Emitted convert(const Emitted& x, DType dtype);

  Emitted reduce(std::string_view op, const Emitted& x, const Ints& axes, const Tensor& neutral);
  /// `window` has an axis for each of x's.
  Emitted reduce_window(std::string_view op, const Emitted& x, const Window& window, const Tensor& neutral);
  Emitted pad(const Emitted& x, const Emitted& value, const Ints& before, const Ints& after);
  Emitted slice(const Emitted& x, const std::vector<Run>& runs);

  /// A region that applies `op` to two scalars, or with none gives the second.
  std::string combiner(std::string_view op, DType dtype);

  std::string module(const Values& outputs) const;

 private:
  std::string fresh_name() { return fmt::format("%v{}", names_++); }
  Values broadcast_together(Values operands);

  Strings parameters_;
  std::string body_;
  int64_t names_ = 0;
};

/// An attribute that lists integers.
std::string hlo_array(std::string_view name, const Ints& values);
/// The attribute `padding` of a window.
std::string hlo_padding(const Window& window);

}  // namespace opsmith
