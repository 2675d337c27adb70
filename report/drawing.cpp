#include "report/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "baselines/measurement.h"
#include "report/text.h"

namespace opsmith {
namespace {

constexpr int box_width = 190;
constexpr int box_height = 40;
constexpr int column_step = box_width + 16;
constexpr int layer_step = box_height + 26;
constexpr int border = 4;
constexpr size_t box_letters = 22;

struct Box {
  std::string kind;  ///< `value`, `node` or `marked`.
  std::string title;
  std::string type;
  std::vector<size_t> sources;
  int layer = 0;
  int x = 0;

  int y() const { return border + (layer * layer_step); }
};

std::set<size_t> nodes_to_show(const Graph& graph, std::optional<size_t> marked) {
  constexpr size_t most_nodes = 16;
  if (graph.nodes.size() <= most_nodes)
    return {std::from_range, std::views::iota(size_t{0}, graph.nodes.size())};
  std::vector<size_t> nearest = {marked.value_or(graph.nodes.size() - 1)};
  for (size_t next = 0; next < nearest.size(); ++next) {
    for (const ValueId operand : graph.nodes[nearest[next]].operands) {
      const int32_t producer = operand == absent ? -1 : graph.values[operand].producer;
      if (producer >= 0 && nearest.size() < most_nodes && !std::ranges::contains(nearest, size_t(producer)))
        nearest.push_back(producer);
    }
  }
  return {std::from_range, nearest};
}

/// A box for each of those nodes, and for each value that comes in from elsewhere, just above its first use.
std::vector<Box> boxes_of(const Graph& graph, const std::set<size_t>& shown, std::optional<size_t> marked) {
  std::vector<Box> boxes;
  std::map<ValueId, size_t> box_of;
  for (const size_t position : shown) {
    const Node& node = graph.nodes[position];
    Box box{position == marked ? "marked" : "node",
            graph.values[node.results[0]].name + " = " + node.op,
            to_string(graph.type(node.results[0])),
            {},
            1};
    for (const ValueId operand : node.operands) {
      if (box_of.contains(operand)) box.layer = std::max(box.layer, boxes[box_of[operand]].layer + 1);
    }
    for (const ValueId operand : node.operands) {
      if (operand == absent) continue;
      const Value& value = graph.values[operand];
      if (box_of.emplace(operand, boxes.size()).second) {
        boxes.push_back({"value",
                         (value.is_constant() ? "constant " : "") + value.name,
                         to_string(value.type),
                         {},
                         box.layer - 1});
      }
      box.sources.push_back(box_of[operand]);
    }
    for (const ValueId result : node.results) box_of[result] = boxes.size();
    boxes.push_back(std::move(box));
  }
  return boxes;
}

/// Centres each layer, and gives the width of the widest.
int spread_out(std::vector<Box>& boxes) {
  std::map<int, std::vector<Box*>> layers;
  for (Box& box : boxes) layers[box.layer].push_back(&box);
  int columns = 0;
  for (const auto& layer : layers | std::views::values)
    columns = std::max(columns, static_cast<int>(layer.size()));
  for (const auto& layer : layers | std::views::values) {
    int x = border + ((columns - static_cast<int>(layer.size())) * column_step / 2);
    for (Box* box : layer) box->x = std::exchange(x, x + column_step);
  }
  return (columns * column_step) + (2 * border);
}

/// An edge that skips layers swings aside, so as not to hide behind the boxes between.
std::string edge_path(const Box& from, const Box& to, size_t operand) {
  const int x = from.x + (box_width / 2);
  const int y = from.y() + box_height;
  const int end = to.x + static_cast<int>(box_width * (operand + 1) / (to.sources.size() + 1));
  const int swing = to.layer > from.layer + 1 ? (end < x ? -1 : 1) * box_width * 3 / 4 : 0;
  return fmt::format("M{},{} C{},{} {},{} {},{}", x, y, x + swing, y + 14, end + swing, to.y() - 14, end,
                     to.y());
}

}  // namespace

Json graph_drawing(const Graph& graph, std::optional<size_t> marked) {
  const std::set<size_t> shown = nodes_to_show(graph, marked);
  std::vector<Box> boxes = boxes_of(graph, shown, marked);
  Json drawing = {{"width", spread_out(boxes)}, {"box_width", box_width},
                  {"box_height", box_height},   {"boxes", Json::array()},
                  {"edges", Json::array()},     {"left_out", graph.nodes.size() - shown.size()}};
  int height = 0;
  for (const Box& box : boxes) {
    drawing["boxes"].push_back({{"kind", box.kind},
                                {"title", brief(box.title, box_letters)},
                                {"type", brief(box.type, box_letters)},
                                {"whole", printable(box.title + ": " + box.type)},
                                {"x", box.x},
                                {"y", box.y()}});
    for (size_t operand = 0; operand < box.sources.size(); ++operand)
      drawing["edges"].push_back(edge_path(boxes[box.sources[operand]], box, operand));
    height = std::max(height, box.y() + box_height + border);
  }
  drawing["height"] = height;
  return drawing;
}

Json history_plot(const Speed& speed, Estimate Measurement::* time) {
  constexpr int width = 150;
  constexpr int height = 36;
  // A steady case should look flat.
  constexpr double least_span = 0.4;
  std::vector<BaselineEntry> entries = speed.history;
  entries.push_back(speed.now);
  const auto level = [&](const BaselineEntry& entry) { return std::log((entry.measurement.*time).seconds); };
  std::erase_if(entries, [&](const BaselineEntry& entry) { return !std::isfinite(level(entry)); });
  Json points = Json::array();
  if (entries.size() < 2) return {{"points", points}};

  const auto [low, high] = std::ranges::minmax(entries | std::views::transform(level));
  const double scale = (height - (2 * border)) / std::max(high - low, least_span);
  for (const BaselineEntry& entry : entries) {
    points.push_back({{"x", border + ((width - (2 * border)) * points.size() / (entries.size() - 1))},
                      {"y", (height / 2) - std::lround(scale * (level(entry) - std::midpoint(low, high)))},
                      {"label", printable(fmt::format("{} {}: {}", entry.date, entry.version,
                                                      time_text((entry.measurement.*time).seconds)))}});
  }
  return {{"width", width}, {"height", height}, {"points", points}};
}

}  // namespace opsmith
