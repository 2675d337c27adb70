#include "fuzz/cases.h"

#include "graph/errors.h"
#include "ops/registry.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

/// A whole real keeps its point, or it would be read back as an integer, and -0.0 as 0.
std::string exact_text(const Attribute& attribute) {
  if (const auto* real = std::get_if<double>(&attribute)) return fmt::format("{:#}", *real);
  if (const auto* reals = std::get_if<Reals>(&attribute)) return fmt::format("{::#}", *reals);
  return attribute_text(attribute);
}

Strings request_words(const FuzzRequest& request) {
  Strings words = request.operators;
  const auto add = [&](const char* name, const auto& value) {
    words.append_range(Strings{name, fmt::format("{}", value)});
  };
  for (const Shape& shape : request.shapes) add("--shape", shape_text(shape));
  for (const DType dtype : request.dtypes) add("--dtype", dtype);
  for (const auto& [name, value] : request.attributes) add("--attr", name + '=' + exact_text(value));
  if (request.opset) add("--opset", *request.opset);
  if (request.mean_elements != FuzzRequest{}.mean_elements) add("--mean-elements", request.mean_elements);
  return words;
}

/// The request, with operators that can all meet it.
FuzzRequest possible(FuzzRequest request, uint64_t seed) {
  for (uint64_t index = 0; index < request.operators.size(); ++index) generate_case(request, seed, index);
  if (!request.operators.empty() ||
      (request.shapes.empty() && request.dtypes.empty() && request.attributes.empty() && !request.opset))
    return request;

  Strings able;
  std::string rule;
  for (const Operator& op : all_operators()) {
    request.operators = {op.name};
    try {
      generate_case(request, seed, 0);
      able.push_back(op.name);
    } catch (const InvalidInput& error) {
      if (rule.empty()) rule = error.what();
    }
  }
  require(!able.empty(), "no operator can meet this request; for example, {}", rule);
  request.operators = able;
  return request;
}

}  // namespace

std::string fuzz_replay(const FuzzRequest& request, uint64_t seed, const RunOptions& options) {
  Strings words = {program_name(), "fuzz"};
  words.append_range(request_words(request));
  words.append_range(option_words(options));
  return fmt::format("{} --seed {} --case ", shell_line(words), seed);
}

std::optional<uint64_t> default_case_count(const FuzzRequest& request) {
  constexpr uint64_t with_shapes = 10;
  constexpr uint64_t with_operators = 200;
  if (!request.shapes.empty()) return with_shapes;
  return request.operators.empty() ? std::nullopt : std::optional(with_operators);
}

CaseSource fuzz_cases(const FuzzRequest& request, uint64_t seed, std::optional<uint64_t> count,
                      const RunOptions& options, const Shard& shard) {
  const std::string command = fuzz_replay(request, seed, options);
  const FuzzRequest met = possible(request, seed);
  return {.count = count.transform([&](uint64_t all) { return shard.share_of(all); }),
          .make = [=](uint64_t position, Case& subject) {
            const uint64_t index = shard.case_at(position);
            const std::string replay = command + std::to_string(index);
            subject = {.name = '#' + std::to_string(index), .replay = replay, .generated = true};
            subject = generate_case(met, seed, index);
            subject.replay = replay;
          }};
}

}  // namespace opsmith
