#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/choices.h"
#include "graph/graph.h"
#include "ops/signature.h"

namespace opsmith {

struct Operator;

/// What a user asks of a node. Whatever is left out gets drawn.
struct Wishes {
  std::vector<Shape> shapes;  ///< Of the first operands, in order.
  DTypes dtypes;              ///< The same; a single one goes to every operand that can take it.
  Attributes attributes;      ///< Under the signature's names.
  int64_t elements = 4096;    ///< The mean size of a drawn operand.
  /// Where there is a choice, a type that this turns down for a formal is not drawn.
  std::function<bool(const Formal&, DType)> prefers;
};

/// Limits on a drawn shape.
struct ShapeLimits {
  int64_t min_rank = 0;
  int64_t max_rank = 5;
  bool may_be_empty = true;
  /// A parameter that names axes: if the user gave it, the rank is large enough for them.
  std::string_view axes;
  /// Of the usual size, for operators that give many more elements than they take.
  double share = 1;
};

/// A node about to be added: an operand is a new input, a constant if it has contents, or left out.
struct NodePlan {
  struct Operand {
    TensorType type;
    std::optional<Tensor> contents;
    bool is_fixed_input = false;  ///< It has contents, but the compiler is not shown them.
  };
  std::vector<std::optional<Operand>> operands;
  Attributes attributes;
  size_t result_count = 1;
};

/// What an operator's `draw` works with. It proposes each shape and parameter in turn and gets back what
/// was settled, which is the user's wish where there is one. The shape rule has the last word, so a draw
/// need only be valid when the wishes allow it.
class Draw {
 public:
  Draw(const Operator& op, int opset, const Wishes& wishes, Choices& choices);

  Choices& choices() const { return choices_; }
  int opset() const { return opset_; }
  const Signature& signature() const { return signature_; }
  int64_t elements() const { return wishes_.elements; }

  /// The type of an operand, drawn from its formal's when first asked for.
  DType dtype(size_t operand = 0);
  /// The same, from a narrower list: for what the specification's text demands and its schema does not.
  DType dtype(size_t operand, const DTypes& among);

  /// Those of `options` that are preferred for an operand or result, or all if none is.
  DTypes preferred(const Formal& formal, DTypes options) const;

  /// An extent of up to about `largest`: often 1, a prime, or next to a vector width. Never 0.
  int64_t extent(int64_t largest);
  /// A shape for no operand in particular.
  Shape shape(const ShapeLimits& limits = {});
  /// A shape that broadcasts to `shape`, in any of the ways there are.
  Shape narrowed(const Shape& shape);

  /// The user's shape for an operand, or null.
  const Shape* wished_shape(size_t operand) const;
  size_t wished_shape_count() const { return wishes_.shapes.size(); }
  /// Settles an operand as an input. A wished shape outside the limits' lowest rank is refused.
  Shape operand(size_t position, const ShapeLimits& limits = {});
  Shape operand_shaped(size_t position, Shape proposed);
  /// Whether to give an optional operand: yes if the user did, else by chance; no if this opset lacks it.
  bool includes(size_t position, double probability = 0.5);
  /// Settles an operand as a constant, unless the user gave it as an attribute. Gives its contents.
  Tensor constant(size_t position, Tensor proposed);
  /// The same, but with that probability it is an input that always holds them, which cannot be folded away.
  Tensor fixed(size_t position, Tensor proposed, double input_probability = 1);

  /// The user's value for a parameter, or null.
  const Attribute* wished(std::string_view name) const;
  /// How many integers the user gave for a parameter, or -1.
  int64_t wished_length(std::string_view name) const;
  /// Whether this opset has an attribute or operand of that name.
  bool has(std::string_view name) const;
  /// Whether to give an optional parameter; as `includes`.
  bool sets(std::string_view name, double probability = 0.5);
  // Settle an attribute, or a constant operand of that name. One equal to its default is sometimes left out.
  int64_t integer(std::string_view name, int64_t proposed);
  double real(std::string_view name, double proposed);
  std::string text(std::string_view name, std::string proposed);
  Ints integers(std::string_view name, Ints proposed);
  Reals reals(std::string_view name, Reals proposed);
  Attribute parameter(std::string_view name, Attribute proposed);
  /// Writes an attribute out although it has its default.
  void spell_out(const std::string& name);
  /// 0 or 1; false where this opset lacks it.
  bool flag(std::string_view name, double probability = 0.5);
  /// An axis below `rank`, sometimes written from the back. Gives it counted from the front.
  int64_t axis(int64_t rank, std::string_view name = "axis");
  /// `count` different axes in any order, likewise.
  Ints axes(int64_t rank, int64_t count, std::string_view name = "axes");

  void results(size_t count) { plan_.result_count = count; }

  /// Adds the wishes that no proposal met, so that none is dropped in silence.
  NodePlan finish() &&;

 private:
  void take_wished_dtypes();
  const Formal& formal(size_t operand) const;
  void settle(size_t position, NodePlan::Operand operand);

  const Operator& op_;
  const Signature& signature_;
  int opset_;
  const Wishes& wishes_;
  Choices& choices_;
  std::map<std::string, DType, std::less<>> dtypes_;  ///< By type name.
  NodePlan plan_;
};

}  // namespace opsmith
