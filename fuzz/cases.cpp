#include "fuzz/cases.h"

#include "runner/replay.h"

namespace opsmith {
namespace {

/// A whole real keeps its point, or it would be read back as an integer, and -0.0 as 0.
std::string exact_text(const Attribute& attribute) {
  if (const auto* real = std::get_if<double>(&attribute)) return fmt::format("{:#}", *real);
  if (const auto* reals = std::get_if<Reals>(&attribute)) return fmt::format("{::#}", *reals);
  return attribute_text(attribute);
}

}  // namespace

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
  if (request.nodes) add("--nodes", *request.nodes);
  const auto& [input, working, output, filter] = request.layouts;
  for (const auto& [role, name] :
       {std::pair{"input", input}, {"working", working}, {"output", output}, {"filter", filter}}) {
    if (!name.empty()) add("--layout", fmt::format("{}={}", role, name));
  }
  for (const std::filesystem::path& path : request.corpus) add("--corpus", path.string());
  return words;
}

std::string fuzz_command_line(const FuzzRequest& request, const RunOptions& options) {
  Strings words = {program_name(), "fuzz"};
  words.append_range(request_words(request));
  words.append_range(option_words(options));
  return shell_line(words);
}

std::string fuzz_replay(const FuzzRequest& request, uint64_t seed, const RunOptions& options) {
  return fmt::format("{} --seed {} --case ", fuzz_command_line(request, options), seed);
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
  const auto generator = std::make_shared<const Generator>(request);
  return {.count = count.transform([&](uint64_t all) { return shard.share_of(all); }),
          .make = [=](uint64_t position, Case& subject) {
            const uint64_t index = shard.case_at(position);
            const std::string replay = command + std::to_string(index);
            subject = {.name = '#' + std::to_string(index), .replay = replay, .generated = true};
            subject = generator->at(seed, index);
            subject.replay = replay;
          }};
}

}  // namespace opsmith
