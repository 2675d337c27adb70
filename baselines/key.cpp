#include "baselines/key.h"

#include <xxhash.h>

#include <bit>
#include <map>

#include "graph/errors.h"

namespace opsmith {
namespace {

/// Spells a graph out without ambiguity. Values are numbered as they are met, whatever their places in it.
class Spelling {
 public:
  explicit Spelling(const Graph& graph) : graph_(graph) {
    add_values(graph.inputs);
    add(std::ssize(graph.nodes));
    for (const Node& node : graph.nodes) {
      add(node.op);
      add(int64_t{node.opset});
      add(std::ssize(node.attributes));
      for (const auto& [name, attribute] : node.attributes) {
        add(name);
        std::visit([this](const auto& value) { add(value); }, attribute);
      }
      add_values(node.operands);
      add_values(node.results);
    }
    for (const Output& output : graph.outputs) add_values({output.value, output.overwrites});
  }

  const std::string& text() const { return text_; }

 private:
  void add(int64_t number) { text_ += fmt::format("i{};", number); }
  void add(double number) { text_ += fmt::format("r{};", std::bit_cast<uint64_t>(number)); }
  void add(const std::string& word) { text_ += fmt::format("s{}:{}", word.size(), word); }

  template <class Item>
  void add(const std::vector<Item>& items) {
    text_ += '[';
    for (const Item& item : items) add(item);
    text_ += ']';
  }

  void add(const TensorType& type) {
    add(int64_t{std::to_underlying(type.dtype)});
    add(type.shape);
  }

  void add(const Tensor& tensor) {
    add(tensor.type());
    text_ += fmt::format("t{};", XXH3_64bits(tensor.bytes().data(), tensor.bytes().size()));
  }

  void add_values(const std::vector<ValueId>& ids) {
    add(std::ssize(ids));
    for (const ValueId id : ids) {
      const auto [known, is_new] = numbers_.emplace(id, std::ssize(numbers_));
      add(known->second);
      if (!is_new || id == absent) continue;
      const Value& value = graph_.values[id];
      // The contents of a node's result are only what opsmith happened to work out.
      if (value.contents && value.producer < 0) {
        add(*value.contents);
      } else {
        add(value.type);
      }
    }
  }

  const Graph& graph_;
  std::map<ValueId, int64_t> numbers_{{absent, 0}};
  std::string text_;
};

}  // namespace

std::string graph_digest(const Graph& graph) {
  const Spelling spelling(graph);
  return fmt::format("{:016x}", XXH3_64bits(spelling.text().data(), spelling.text().size()));
}

}  // namespace opsmith
