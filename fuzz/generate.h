#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/request.h"
#include "fuzz/stock.h"
#include "runner/case.h"

namespace opsmith {

/// Draws the cases of one request. An impossible request throws InvalidInput, saying which rule it breaks.
class Generator {
 public:
  explicit Generator(FuzzRequest request);

  /// The case that `choices` lead to. Named operators take turns by `index`. Its `replay` is left to the
  /// caller.
  Case draw(uint64_t index, Choices& choices) const;
  /// Case `index` of a run, which depends on nothing but the request and these arguments.
  Case at(uint64_t seed, uint64_t index) const;

 private:
  const Operator& operator_for(uint64_t index) const { return *named_[index % named_.size()]; }
  /// One node that meets the whole request, whatever the backend supports.
  Graph as_requested(const Operator& op, Choices& choices) const;
  std::optional<Graph> start_from_operator(const Operator& op, Choices& choices) const;
  std::optional<Graph> start_from_motif(const Operator* op, Choices& choices) const;
  Graph any_graph(uint64_t index, Choices& choices) const;
  int some_opset(Choices& choices) const;

  FuzzRequest request_;
  std::vector<const Operator*> named_;
  std::optional<Stock> stock_;  ///< For a request that wants graphs.
  std::vector<Graph> corpus_;
};

}  // namespace opsmith
