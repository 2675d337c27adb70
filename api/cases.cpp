#include "opsmith/cases.h"

#include <algorithm>
#include <ostream>

#include "api/jobs.h"
#include "fuzz/generate.h"
#include "oracle/inputs.h"
#include "report/listing.h"
#include "runner/specimen.h"
#include "triage/simpler.h"

namespace opsmith {

struct TestCase::State {
  Graph specimen;

  Case as_case() const { return {.name = specimen.name, .model = {specimen}, .generated = true}; }
};

TestCase::TestCase(State state) {
  name_in_order(state.specimen);
  state_ = std::make_shared<const State>(std::move(state));
}

TestCase TestCase::draw(const CaseOptions& options, std::uint64_t seed) {
  require(options.nodes.value_or(1) > 0 && options.mean_elements > 0,
          "'nodes' and 'mean_elements' must be positive");
  FuzzRequest request{.operators = options.operators,
                      .opset = options.opset,
                      .mean_elements = options.mean_elements,
                      .nodes = options.nodes};
  if (options.dtype) request.dtypes = {parse_dtype(*options.dtype)};
  const Case drawn = Generator(request).at(seed, seed);
  const Graph& graph = drawn.model.graph;
  std::vector<Tensor> inputs;
  for (const TensorType& type : graph.input_types()) inputs.emplace_back(storage_type(type));
  const InputMaker maker(graph, 1, /*finite_only=*/false);
  maker.fill(Choices(drawn.seed).pick(maker.sets(CheckOptions{}.input_sets)), drawn.seed, inputs);
  return TestCase({specimen_of(graph, inputs)});
}

std::vector<TestCase> TestCase::simpler() const {
  Simplifications steps(Measured(state_->specimen), portable_profile());
  std::vector<TestCase> cases;
  for (size_t index = 0; index < steps.size(); ++index) {
    if (std::optional<Measured> step = steps.at(index)) cases.push_back(TestCase({std::move(step->graph)}));
  }
  return cases;
}

std::vector<std::string> TestCase::operators() const {
  return {std::from_range, state_->specimen.nodes | std::views::transform(&Node::op)};
}

std::vector<TensorData> TestCase::inputs() const {
  std::vector<TensorData> inputs;
  for (const ValueId id : state_->specimen.inputs) {
    const Value& input = state_->specimen.values[id];
    inputs.push_back({input.name,
                      std::string(info(input.type.dtype).name),
                      input.type.shape,
                      {std::from_range, input.contents->bytes()}});
  }
  return inputs;
}

std::string TestCase::onnx() const { return to_onnx({state_->specimen}); }
std::string TestCase::composite_json() const { return to_composite_json(state_->specimen); }

CaseOutcome TestCase::check(const std::string& backend, const std::string& profile) const {
  const RunOptions options{.backend = BackendSpec::parse(backend),
                           .check = {.profile = load_profile(profile)}};
  const CaseSource source{.make = [&](uint64_t, Case& subject) { subject = state_->as_case(); }};
  return outcome_of(job_for(*options.backend).run(source, 0, options));
}

CaseOutcome TestCase::verify(const std::vector<TensorData>& outputs, const std::string& profile) const {
  const Graph& graph = state_->specimen;
  require(outputs.size() == graph.outputs.size(), "the graph has {} outputs, not {}", graph.outputs.size(),
          outputs.size());
  Case subject = state_->as_case();
  DataSet& data = subject.model.data_sets.emplace_back("given");
  for (const ValueId input : graph.inputs) data.inputs.push_back(*graph.values[input].contents);
  for (const TensorData& output : outputs) {
    validate(output.shape);
    const TensorType type{parse_dtype(output.dtype), output.shape};
    require(std::ssize(output.bytes) == type.byte_count(), "output '{}' has {} bytes, but {} takes {}",
            output.name, output.bytes.size(), to_string(type), type.byte_count());
    std::ranges::copy(output.bytes, data.outputs.emplace_back(type).bytes().begin());
  }
  return outcome_of(opsmith::verify(subject, load_profile(profile)));
}

std::ostream& operator<<(std::ostream& stream, const TestCase& shown) {
  return stream << graph_listing(shown.state_->specimen);
}

}  // namespace opsmith
