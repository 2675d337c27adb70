// Plants faults in ONNX Runtime and counts how many opsmith catches, beside two fixed tolerances.
//
//   bench_sharpness PATH...
//
// The shallow graphs are those under the paths and some generated operators; the deep ones are built here. A
// fault counts if, on some input set, it moves some output element by more than 64 of its own ULP (4 in a
// 16-bit type; at all in an integer). The tolerances see the same inputs, against the same backend without
// the fault.
#include <fmt/base.h>

#include <map>

#include "fuzz/generate.h"
#include "graph/minifloat.h"
#include "ops/lower.h"
#include "ops/operator.h"
#include "oracle/inputs.h"
#include "oracle/oracle.h"
#include "runner/check.h"
#include "tests/faults/networks.h"
#include "tests/faults/planting.h"

namespace opsmith {
namespace {

constexpr int sites_per_shallow_graph = 2;
constexpr int sites_per_deep_graph = 5;

struct Score {
  int faults = 0;
  int opsmith = 0;
  int nnsmith = 0;
  int akg = 0;

  void operator+=(const Score& other) {
    *this = {faults + other.faults, opsmith + other.opsmith, nnsmith + other.nnsmith, akg + other.akg};
  }
};

/// Every output on every input set.
std::vector<Tensor> outputs_of(const Case& subject, Backend& backend) {
  const Graph& graph = subject.model.graph;
  const InputMaker maker(graph, Oracle(graph, portable_profile()).longest_sum(), false);
  backend.compile(subject.model, {});
  std::vector<Tensor> outputs;
  for (const InputSet set : maker.sets(CheckOptions{}.input_sets)) {
    maker.fill(set, subject.seed, backend.inputs());
    backend.run();
    for (const Tensor& output : backend.outputs()) outputs.push_back(output.clone());
  }
  return outputs;
}

/// Whether the fault counts, and whether each tolerance sees it.
Score differences(const std::vector<Tensor>& right, const std::vector<Tensor>& wrong) {
  Score score;
  for (const auto& [expected, got] : std::views::zip(right, wrong)) {
    const DTypeInfo& type = info(got.dtype());
    const double akg_tolerance = type.dtype == DType::float16 ? 1e-3 : 1e-4;
    for (int64_t i = 0, size = expected == got ? 0 : got.size(); i < size; ++i) {
      const double truth = expected.real(i);
      const double value = got.real(i);
      if (is_float(type.dtype) ? value == truth || (std::isnan(value) && std::isnan(truth))
                               : expected.integer(i) == got.integer(i))
        continue;
      const auto beyond = [&](double limit) {
        return !std::isfinite(value - truth) || std::abs(value - truth) > limit;
      };
      score.faults |=
          !is_float(type.dtype) || beyond((type.bits <= 16 ? 4 : 64) * ulp_at(truth, type.format));
      score.nnsmith |= beyond(1e-3 + (1e-2 * std::abs(truth)));
      score.akg |= beyond(akg_tolerance * (1 + std::abs(truth)));
    }
  }
  return score;
}

class Bench {
 public:
  void measure(const std::string& name, const Graph& source, const char* depth, int sites) {
    const Case subject{.model = {lower(source, &Operator::is_standard).graph},
                       .seed = derive_seed(1, source.name)};
    const Result clean = check(subject, backend_, {});
    // A graph that the backend lacks, or gets wrong already, is not otherwise correct.
    if (clean.verdict != Verdict::pass && clean.verdict != Verdict::inconclusive) {
      return fmt::println(stderr, "left out, {}: {}: {}", to_string(clean.verdict), name, clean.reason);
    }
    const std::vector<Tensor> right = outputs_of(subject, backend_);
    Choices choices(subject.seed);
    for (const Fault& fault : all_faults()) {
      Ints positions = first_integers(std::ssize(subject.model.graph.nodes));
      choices.shuffle(positions);
      int left = sites;
      for (const size_t position : positions) {
        const std::optional<Model> model =
            plant(subject.model, fault, [&](size_t node) { return node == position; });
        if (!model) continue;
        count({.name = name + ", node " + std::to_string(position), .model = *model, .seed = subject.seed},
              fault, right, depth);
        if (--left == 0) break;
      }
    }
  }

  void print() const {
    fmt::println(
        "| fault | planted | opsmith | NNSmith's tolerance | AKG's tolerance |\n| --- | --- | --- | --- | "
        "--- |");
    for (const auto* table : {&by_fault_, &by_depth_}) {
      for (const auto& [name, score] : *table) print_row(name, score);
    }
    print_row("all", total_);
  }

 private:
  void count(const Case& faulty, const Fault& fault, const std::vector<Tensor>& right, const char* depth) {
    Score score;
    try {
      score = differences(right, outputs_of(faulty, backend_));
    } catch (const BackendFailure& failure) {
      return fmt::println(stderr, "could not plant {} in {}: {}", fault.name, faulty.name, failure.what());
    }
    if (score.faults == 0) return;
    const Result result = check(faulty, backend_, {});
    score.opsmith = result.verdict == Verdict::wrong ? 1 : 0;
    if (score.opsmith == 0)
      fmt::println(stderr, "missed ({}): {} in {}", to_string(result.verdict), fault.name, faulty.name);
    for (Score* tally : {&by_fault_[fault.name], &by_depth_[depth], &total_}) *tally += score;
  }

  static void print_row(std::string_view name, const Score& score) {
    const auto share = [&](int caught) { return 100.0 * caught / score.faults; };
    fmt::println("| {} | {} | {:.1f}% | {:.1f}% | {:.1f}% |", name, score.faults, share(score.opsmith),
                 share(score.nnsmith), share(score.akg));
  }

  Backend backend_{{}};
  std::map<std::string_view, Score> by_fault_;
  std::map<std::string_view, Score> by_depth_;
  Score total_;
};

void run(const std::vector<std::filesystem::path>& paths) {
  using enum DType;
  Bench bench;
  for (const auto& path : find_models(paths))
    bench.measure(path, read_model(path).graph, "shallow graphs", sites_per_shallow_graph);
  const std::vector<FuzzRequest> requests = {
      {.operators = {"Greater", "LessOrEqual", "Round", "Div", "ReduceSum", "ReduceMean", "MatMul",
                     "Softmax"},
       .dtypes = {float32}},
      {.operators = {"Less", "Sub", "Exp", "ReduceSum", "MatMul", "Gelu", "Conv", "LayerNormalization"},
       .dtypes = {float16}},
      {.operators = {"Add", "Sqrt", "Tanh", "ReduceSum", "MatMul"}, .dtypes = {float64}},
      {.operators = {"Sub", "Mul", "Abs", "GreaterOrEqual", "MatMul"}, .dtypes = {int32}},
      {.operators = {"Add", "Neg", "Transpose"}, .dtypes = {int64}}};
  for (const FuzzRequest& request : requests) {
    for (uint64_t index = 0; index < 3 * request.operators.size(); ++index) {
      const FuzzRequest one{.operators = {request.operators[index % request.operators.size()]},
                            .dtypes = request.dtypes};
      const Graph graph = Generator(one).at(1, index).model.graph;
      bench.measure(describe(graph), graph, "shallow graphs", 1);
    }
  }
  for (const DType dtype : {float32, float16}) {
    for (const Graph& graph :
         {perceptron(3, dtype), perceptron(8, dtype), transformer(1, dtype), transformer(4, dtype),
          residual_network(2, dtype), residual_network(5, dtype)}) {
      const std::string name = fmt::format("{} {} of {} nodes", dtype, graph.name, graph.nodes.size());
      bench.measure(name, graph, "deep graphs", sites_per_deep_graph);
    }
  }
  bench.print();
}

}  // namespace
}  // namespace opsmith

int main(int argc, char** argv) { opsmith::run({argv + 1, argv + argc}); }
