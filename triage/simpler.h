#pragma once

#include <compare>
#include <functional>
#include <optional>
#include <vector>

#include "numerics/profile.h"
#include "triage/oddities.h"

namespace opsmith {

/// Less is simpler. Every step of a reduction lowers it, so each comes to an end.
struct Complexity {
  int64_t nodes = 0;
  int64_t outputs = 0;
  int64_t oddities = 0;
  int64_t rare_types = 0;
  int64_t details = 0;  ///< Attributes, operands, results and constants.
  int64_t elements = 0;
  int64_t axes = 0;
  double parameters = 0;  ///< The sum of their sizes.
  int64_t untidy_elements = 0;

  auto operator<=>(const Complexity&) const = default;
};

/// A specimen, with what is needed to compare it with others.
struct Measured {
  explicit Measured(Graph specimen);

  Graph graph;
  Leaves leaves;
  Oddities oddities;
  Complexity complexity;
};

/// The specimens that are one step simpler than one, boldest first. Each is made when it is asked for.
class Simplifications {
 public:
  Simplifications(Measured specimen, const Profile& profile);
  Simplifications(const Simplifications&) = delete;
  Simplifications& operator=(const Simplifications&) = delete;

  const Measured& specimen() const { return specimen_; }
  size_t size() const { return edits_.size(); }
  /// Nothing if that step gives a graph that is invalid, or no simpler.
  std::optional<Measured> at(size_t index);

 private:
  using Edit = std::function<void(Graph&)>;

  void cut_nodes();
  void settle_types();
  void drop_details(size_t position);
  void settle_attribute(size_t position, const std::string& name, const Attribute& value);
  void settle_leaves();
  void settle_values();
  void shrink_parameters();
  void shrink_extents();
  void shrink_leaf(ValueId leaf);
  const Graph& with_contents();

  Measured specimen_;
  const Profile& profile_;
  bool is_sound_;  ///< If even the specimen cannot be shown to be, its steps are not asked to.
  std::optional<Graph> evaluated_;
  std::vector<Edit> edits_;
};

}  // namespace opsmith
