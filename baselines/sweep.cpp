#include "baselines/sweep.h"

#include <map>
#include <ranges>

#include "fuzz/packed.h"
#include "ops/builder.h"
#include "ops/opsets.h"
#include "ops/registry.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

std::string shapes_text(const std::vector<Shape>& shapes) {
  return fmt::to_string(fmt::join(shapes | std::views::transform(shape_text), "+"));
}

std::string dtypes_text(const DTypes& dtypes) { return fmt::to_string(fmt::join(dtypes, "+")); }

/// A sweep for each combination, in the order of the table, with no backend.
std::vector<Sweep> rows_of(const Sweep& sweep) {
  std::vector<Sweep> rows;
  for (const std::vector<Shape>& shapes : sweep.shapes) {
    for (const DTypes& dtypes : sweep.dtypes) {
      for (const std::string& layout : sweep.layouts)
        rows.push_back({sweep.op, sweep.attributes, sweep.opset, {shapes}, {dtypes}, {layout}, {}});
    }
  }
  return rows;
}

/// The operands that must be there and are not given as attributes. A variadic one counts twice.
size_t required_operands(const Operator& op, const Signature& signature, const Attributes& attributes) {
  size_t count = 0;
  for (const Formal& formal : signature.operands) {
    const auto names_it = [&](const auto& given) { return op.parameter_name(given.first) == formal.name; };
    if (formal.arity == Arity::optional || std::ranges::any_of(attributes, names_it)) break;
    count += formal.arity == Arity::variadic ? 2 : 1;
  }
  return count;
}

/// One type for all leaves conditions and indices their own.
DType dtype_of(const Signature& signature, size_t position, const DTypes& given) {
  if (given.size() > 1) return given[position];
  const Formal* const formal = signature.operand(position);
  const bool is_auxiliary =
      formal != nullptr && !formal->allows(given[0]) && formal->dtypes.size() <= 2 &&
      std::ranges::any_of(signature.operands, [&](const Formal& other) { return other.allows(given[0]); });
  if (!is_auxiliary) return given[0];
  return formal->allows(DType::int64) ? DType::int64 : formal->dtypes.at(0);
}

Graph graph_of(const Sweep& row) {
  const Operator& op = operator_named(row.op);
  const int opset = row.opset.value_or(usual_opset(op));
  const Signature* const signature = op.signature_in(opset);
  if (signature == nullptr) fail("{} is not in opset {}", op.name, opset);
  std::vector<Shape> shapes = row.shapes[0];
  if (shapes.size() == 1)
    shapes.resize(std::max<size_t>(required_operands(op, *signature, row.attributes), 1), row.shapes[0][0]);
  const DTypes& dtypes = row.dtypes[0];
  require(dtypes.size() == 1 || dtypes.size() == shapes.size(), "{} types are given for {} operands",
          dtypes.size(), shapes.size());

  GraphBuilder builder(opset);
  std::vector<ValueId> operands;
  for (size_t i = 0; i < shapes.size(); ++i)
    operands.push_back(builder.input(fmt::format("x{}", i), {dtype_of(*signature, i, dtypes), shapes[i]}));
  const auto results = std::ranges::count(signature->results, Arity::single, &Formal::arity);
  for (const ValueId result : builder.add(op.name, operands, row.attributes, std::max<int64_t>(results, 1)))
    builder.output(result);
  Graph graph = std::move(builder).finish(op.name);
  const std::string& layout = row.layouts[0];
  return layout == "plain" ? graph : packed(graph, {.input = layout, .working = layout, .output = layout});
}

/// Why the row is no valid graph, if it is not.
std::optional<std::string> objection_to(const Sweep& row) try {
  graph_of(row);
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

/// Tells each result which row it is.
class RowSink : public Sink {
 public:
  explicit RowSink(Sink& next) : next_(next) {}

  void started(const BackendInfo& backend) override { next_.started(backend); }
  void lost(const DeviceLost& why) override { next_.lost(why); }
  void add(Result result) override {
    result.parameters = parameters.at(result.name);
    next_.add(std::move(result));
  }

  std::map<std::string, Result::Parameters> parameters;  ///< By the case's name.

 private:
  Sink& next_;
};

}  // namespace

Strings Sweep::words() const {
  const auto list = [](auto&& items) { return fmt::to_string(fmt::join(items, ",")); };
  Strings words = {op,
                   "--shapes",
                   list(shapes | std::views::transform(shapes_text)),
                   "--dtypes",
                   list(dtypes | std::views::transform(dtypes_text)),
                   "--layouts",
                   list(layouts)};
  for (const auto& [name, value] : attributes)
    words.append_range(Strings{"--attr", name + '=' + attribute_text(value)});
  if (opset) words.append_range(Strings{"--opset", std::to_string(*opset)});
  return words;
}

void validate(const Sweep& sweep) {
  const std::vector<Sweep> rows = rows_of(sweep);
  if (std::ranges::all_of(rows, [](const Sweep& row) { return objection_to(row).has_value(); }))
    fail("{}", *objection_to(rows.at(0)));
}

void run_sweep(const Sweep& sweep, const Shard& shard, const RunOptions& run, const Strings& more_words,
               const SweepAction& action, Sink& sink) {
  const std::string op = operator_named(sweep.op).name;
  RowSink rows(sink);
  uint64_t number = 0;
  for (const BackendSpec& backend : sweep.backends) {
    RunOptions options = run;
    options.backend = backend;
    std::vector<Case> cases;
    for (const Sweep& row : rows_of(sweep)) {
      if (number++ % shard.count != shard.index) continue;
      const Result::Parameters parameters = {{"op", op},
                                             {"shapes", shapes_text(row.shapes[0])},
                                             {"dtypes", dtypes_text(row.dtypes[0])},
                                             {"layout", row.layouts[0]},
                                             {"backend", backend.text()}};
      Strings words = {program_name(), "sweep"};
      for (const Strings& more : {row.words(), option_words(options), more_words}) words.append_range(more);
      Case subject{.name = fmt::to_string(fmt::join(parameters | std::views::values, " ")),
                   .replay = shell_line(words),
                   .generated = true};
      rows.parameters[subject.name] = parameters;
      if (const std::optional<std::string> objection = objection_to(row)) {
        rows.add({subject.name, Verdict::unsupported, *objection, subject.replay, true});
      } else {
        subject.model.graph = graph_of(row);
        cases.push_back(std::move(subject));
      }
    }
    action({cases.size(), [&](uint64_t index, Case& subject) { subject = cases[index]; }}, options, rows);
  }
}

}  // namespace opsmith
