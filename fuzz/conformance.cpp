#include "fuzz/conformance.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <ranges>

#include "fuzz/cases.h"
#include "graph/errors.h"
#include "ops/opsets.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

/// Lower decides first.
auto precedence(Verdict verdict) {
  using enum Verdict;
  static constexpr std::array order = {crash,   timeout, wrong,       error,
                                       invalid, pass,    unsupported, inconclusive};
  return std::ranges::find(order, verdict) - order.begin();
}

const Formal* data_operand(const Signature& signature) {
  const auto found =
      std::ranges::find_if(signature.operands, [](const Formal& formal) { return formal.dtypes.size() > 1; });
  return found != signature.operands.end() ? &*found : signature.operand(0);
}

std::vector<const Operator*> operators_of(const FuzzRequest& request) {
  std::vector<const Operator*> operators;
  for (const std::string& name : request.operators) {
    const Operator* const op = &operator_named(name);
    if (!std::ranges::contains(operators, op)) operators.push_back(op);
  }
  if (operators.empty()) {
    for (const Operator& op : all_operators()) operators.push_back(&op);
  }
  return operators;
}

std::string name_of(const Cell& cell) { return fmt::format("{}:{}", cell.op, cell.dtype); }

/// Files each result under its cell, which it knows by the name `Add:float32#3`.
class CellSink : public Sink {
 public:
  CellSink(std::vector<Cell>& cells, Sink& next) : next_(next) {
    for (Cell& cell : cells) cells_[name_of(cell)] = &cell;
  }

  void started(const BackendInfo& backend) override { next_.started(backend); }

  void lost(const DeviceLost& why) override { next_.lost(why); }

  void add(Result result) override {
    const size_t mark = result.name.find('#');
    {
      const std::scoped_lock lock(mutex_);
      cells_.at(result.name.substr(0, mark))->add(result, std::stoull(result.name.substr(mark + 1)));
    }
    next_.add(std::move(result));
  }

 private:
  Sink& next_;
  std::mutex mutex_;
  std::map<std::string, Cell*> cells_;
};

}  // namespace

void Cell::add(const Result& result, uint64_t index) {
  ++verdicts[result.verdict];
  worst_ulp = std::max(worst_ulp, result.worst_ulp);
  if (decisive &&
      std::pair(precedence(decisive->verdict), decisive_index) < std::pair(precedence(result.verdict), index))
    return;
  decisive = result;
  decisive->evidence.reset();
  decisive_index = index;
}

std::vector<Cell> conformance_cells(const FuzzRequest& request, const Shard& shard) {
  std::vector<Cell> cells;
  uint64_t count = 0;
  for (const Operator* op : operators_of(request)) {
    const int opset = request.opset.value_or(usual_opset(*op));
    const Signature* const signature = op->signature_in(opset);
    const Formal* const operand = op->draw && signature != nullptr ? data_operand(*signature) : nullptr;
    const uint64_t before = count;
    for (const DTypeInfo& type : all_dtypes()) {
      const bool is_wanted = request.dtypes.empty() || std::ranges::contains(request.dtypes, type.dtype);
      if (operand != nullptr && operand->allows(type.dtype) && is_wanted &&
          count++ % shard.count == shard.index)
        cells.push_back({.op = op->name, .dtype = type.dtype, .opset = opset});
    }
    require(count > before || request.operators.empty(), "{} has no operand of such a type in opset {}",
            op->name, opset);
  }
  require(count > 0, "no operator takes {}", fmt::join(request.dtypes, " or "));
  return cells;
}

void check_cells(std::vector<Cell>& cells, const FuzzRequest& request, uint64_t seed, uint64_t cases,
                 RunOptions options, Sink& sink) {
  options.check.measure_ulp = true;
  const auto make = [&](uint64_t position, Case& subject) {
    const Cell& cell = cells[position / cases];
    const FuzzRequest narrowed{.operators = {cell.op},
                               .dtypes = {cell.dtype},
                               .opset = cell.opset,
                               .mean_elements = request.mean_elements};
    const uint64_t index = position % cases;
    subject = {.name = fmt::format("{}#{}", name_of(cell), index),
               .replay = fuzz_replay(narrowed, seed, options) + std::to_string(index),
               .generated = true};
    try {
      Case drawn = Generator(narrowed).at(seed, index);
      subject.model = std::move(drawn.model);
      subject.seed = drawn.seed;
    } catch (const InvalidInput& error) {
      // The specification's text can rule out a type that its schema allows.
      fail<NoReference>("no such case can be drawn: {}", error.what());
    }
  };
  CellSink by_cell(cells, sink);
  run_cases({.count = cells.size() * cases, .make = make}, options, by_cell);
}

}  // namespace opsmith
