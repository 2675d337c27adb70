#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/errors.h"
#include "numerics/lazy.h"
#include "numerics/profile.h"
#include "ops/call.h"
#include "ops/domain.h"
#include "ops/draw.h"
#include "ops/term.h"

namespace opsmith {

/// A node's results, in order. One converts to a list of one.
template <class Result>
struct Results : std::vector<Result> {
  using std::vector<Result>::vector;
  Results(Result only) : std::vector<Result>{std::move(only)} {}  // NOLINT(google-explicit-constructor)
};
using Types = Results<TensorType>;
using Lazies = Results<Lazy>;
using Terms = Results<Term>;

/// What a reference sees: a call whose operands are intervals, not yet computed.
class Evaluation : public Call {
 public:
  Evaluation(const Graph& graph, const Node& node, std::vector<Lazy> operands, const Profile& profile)
      : Call(graph, node), operands_(std::move(operands)), profile_(profile) {}

  const Lazy& operator[](size_t operand) const { return operands_[operand]; }
  const std::vector<Lazy>& operands() const { return operands_; }
  const Profile& profile() const { return profile_; }

 private:
  std::vector<Lazy> operands_;
  const Profile& profile_;
};

/// What a decomposition sees: a call whose operands are terms of the graph being built.
class Expansion : public Call {
 public:
  Expansion(const Graph& graph, const Node& node, GraphBuilder& builder, std::vector<Term> operands,
            const Profile* profile)
      : Call(graph, node), builder_(builder), operands_(std::move(operands)), profile_(profile) {}

  const Term& operator[](size_t operand) const { return operands_[operand]; }
  const std::vector<Term>& operands() const { return operands_; }
  Term constant(Tensor contents) const;
  /// The rewrites that the oracle must leave room for. Null when the graph is for a compiler.
  const Profile* profile() const { return profile_; }

 private:
  GraphBuilder& builder_;
  std::vector<Term> operands_;
  const Profile* profile_;
};

/// Everything opsmith knows of one operator. An ONNX operator's types, attributes and defaults come from
/// its schema, under `name`.
struct Operator {
  std::string name;
  std::vector<std::string> aliases;
  /// Only for operators outside the ONNX standard. They need a decomposition, so that they can be emitted.
  std::optional<Signature> signature;
  /// Other spellings of attribute names, each with the one that it stands for.
  std::map<std::string, std::string, std::less<>> attribute_aliases;
  /// Operands of rank 0. Any other operand that is given as an attribute becomes a list.
  std::vector<std::string> scalar_operands;
  /// The last result is the new contents of the first operand.
  bool overwrites_first_operand = false;

  /// Draws valid operands and attributes around whatever the user asked for.
  std::function<void(Draw&)> draw;
  /// Unset: any value will do.
  DomainRule domain;
  /// The shape rule: checks the operands, saying which rule they break, and gives the types of the results.
  std::function<Types(const Call&)> infer;
  /// The oracle uses the reference if there is one, else the decomposition. Results that are all empty
  /// need neither, and a decomposition's results are reshaped to the shape rule's.
  std::function<Lazies(const Evaluation&)> reference;
  std::function<Terms(const Expansion&)> decomposition;
  /// For operators that sum: how many terms go into each element of the result.
  std::function<int64_t(const Call&)> terms;
  /// For decompositions that unroll a loop: its steps, which cost far more than their elements.
  std::function<int64_t(const Call&)> steps;

  // The registry fills these in.
  std::string family;  ///< The file that it stands in.
  std::shared_ptr<const Versions> versions;

  bool is_standard() const { return !signature.has_value(); }
  /// Null if the operator does not exist in that opset.
  const Signature* signature_in(int opset) const;
  /// The signature's name for a parameter.
  std::string parameter_name(const std::string& spelling) const;
  /// An operand that was given as an attribute.
  Tensor operand_from(const Formal& formal, const Attribute& value, DType dtype) const;
};

}  // namespace opsmith
