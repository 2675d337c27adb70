#include "fuzz/packed.h"

#include <algorithm>

#include "graph/errors.h"
#include "ops/builder.h"
#include "ops/packing.h"

namespace opsmith {
namespace {

constexpr std::string_view image_axes = "NCHW";
constexpr std::string_view filter_axes = "OIHW";

Layout layout_over(std::string_view axes, const std::string& name) {
  Layout layout = parse_layout(name.empty() ? axes : name);
  require(std::ranges::all_of(layout.axes(), [&](char axis) { return axes.contains(axis); }),
          "layout {} is not one of the axes {}", name, axes);
  return layout;
}

}  // namespace

Graph packed(const Graph& plain, const Layouts& layouts) {
  const Node& node = plain.nodes.at(0);
  const Layout input = layout_over(image_axes, layouts.input);
  const Layout working = layout_over(image_axes, layouts.working);
  const Layout output = layout_over(image_axes, layouts.output);
  const Layout filter = layout_over(filter_axes, layouts.filter);
  const auto through_working = [&](const Term& x) {
    return unpack(pack(x, image_axes, working), working, image_axes, x.shape());
  };

  GraphBuilder builder(plain.opset);
  std::vector<ValueId> operands;
  for (const ValueId id : node.operands) {
    if (id == absent) {
      operands.push_back(absent);
      continue;
    }
    const Value& value = plain.values[id];
    const bool is_image = value.type.rank() == std::ssize(image_axes) && !value.contents;
    require(is_image || !operands.empty(), "{}: a layout needs a first operand of rank 4, not {}", node.op,
            to_string(value.type));
    if (!is_image) {
      operands.push_back(value.is_constant() ? builder.constant(*value.contents, value.name)
                                             : builder.input(value.name, value.type));
      if (value.contents) builder.fix(operands.back(), *value.contents);
      continue;
    }
    const bool is_filter = !operands.empty() && node.op.contains("Conv") && value.type.rank() == 4;
    const auto& [layout, axes] = is_filter ? std::tie(filter, filter_axes) : std::tie(input, image_axes);
    const Term stored(
        builder, builder.input(value.name, {value.type.dtype, layout.stored_shape(value.type.shape, axes)}));
    const Term logical = unpack(stored, layout, axes, value.type.shape);
    operands.push_back((is_filter ? logical : through_working(logical)).id());
  }
  const std::vector<ValueId> results = builder.add(node.op, operands, node.attributes, node.results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    Term result(builder, results[i]);
    if (result.rank() == std::ssize(image_axes)) result = pack(through_working(result), image_axes, output);
    builder.rename(result.id(), plain.values[node.results[i]].name);
    builder.output(result.id());
  }
  return std::move(builder).finish(plain.name);
}

}  // namespace opsmith
