// Checks an exported model on ONNX Runtime with one of its layers computed in bfloat16.
//
//   bench_planted_layer MODEL PREFIX [NAME=EXTENT]...
//
// The layer is the nodes whose names begin with PREFIX.
#include <fmt/base.h>

#include <span>

#include "runner/check.h"
#include "tests/faults/planting.h"

int main(int argc, char** argv) {
  using namespace opsmith;
  if (argc < 3) return fmt::println(stderr, "usage: bench_planted_layer MODEL PREFIX [NAME=EXTENT]..."), 2;
  ReadOptions options;
  for (const std::string dim : std::span(argv, argc).subspan(3)) {
    options.dims[dim.substr(0, dim.find('='))] = std::stoll(dim.substr(dim.find('=') + 1));
  }
  const Model model = read_model(argv[1], options);
  const auto in_layer = [&](size_t node) { return model.graph.nodes[node].name.starts_with(argv[2]); };
  const std::optional<Model> faulty = plant(model, fault_named("result in bfloat16"), in_layer);
  if (!faulty) return fmt::println(stderr, "no float node's name begins with {}", argv[2]), 2;
  Backend backend({});
  const Result result = check({.model = *faulty}, backend, {});
  fmt::println("{} in {:.1f} s: {}", to_string(result.verdict), result.seconds, result.reason);
  return result.verdict == Verdict::wrong ? 0 : 1;
}
