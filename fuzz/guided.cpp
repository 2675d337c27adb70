#include "fuzz/guided.h"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <boost/algorithm/hex.hpp>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "fuzz/cases.h"
#include "runner/job.h"
#include "worker/protocol.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*test_one)(const uint8_t* data, size_t size));
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace opsmith {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr size_t graph_counters = size_t{1} << 16U;

/// libFuzzer clears this section before each case and reads it after: first ours, then the worker's edges.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used,
  gnu::retain]] alignas(64) std::array<uint8_t, graph_counters + worker::coverage_counters> counters;

/// Empty, one element, a vector's worth, or more, and the rank.
uint64_t shape_class(const TensorType& type) {
  const auto size = static_cast<uint64_t>(std::min<int64_t>(type.size(), 255));
  return (type.rank() * 8) + ((std::bit_width(size) + 3) / 4);
}

void count_features(const Graph& graph) {
  const auto hit = [](uint64_t feature) { counters.at(feature % graph_counters) = 1; };
  for (const Node& node : graph.nodes) {
    const TensorType& result = graph.type(node.results[0]);
    hit(derive_seed(std::to_underlying(result.dtype), node.op));
    hit(derive_seed(~shape_class(result), node.op));
    for (const ValueId operand : node.operands) {
      const int32_t producer = operand == absent ? -1 : graph.values[operand].producer;
      if (producer >= 0) hit(derive_seed(derive_seed(0, graph.nodes[producer].op), node.op));
    }
  }
}

void make_case(const Generator& generator, const std::string& command, Bytes bytes, uint64_t number,
               Case& subject) {
  const std::string replay = fmt::format("{} --choices {:02x}", command, fmt::join(bytes, ""));
  subject = {.name = '#' + std::to_string(number), .replay = replay, .generated = true};
  Choices choices(bytes);
  const uint64_t turn = choices.below(256);
  subject = generator.draw(turn, choices);
  subject.name = fmt::format("{}#{}", subject.model.graph.name, number);
  subject.replay = replay;
}

/// The inputs that were the first to reach some edge of the backend. Inputs with a new pair of operators
/// outnumber them a thousandfold, so libFuzzer alone would seldom come back to them.
class Frontier {
 public:
  void note(Bytes bytes, std::span<const std::byte> edges) {
    bool is_new = false;
    for (size_t edge = 0; edge < edges.size(); ++edge) {
      if (edges[edge] != std::byte{} && !seen_[edge]) is_new = seen_[edge] = true;
    }
    if (is_new) inputs_.emplace_back(std::from_range, bytes);
  }

  /// Half of the time, puts one in the place of libFuzzer's pick: the newer, the likelier.
  size_t offer(std::span<uint8_t> room, size_t size, Choices& choices) const {
    if (inputs_.empty() || choices.chance(0.5)) return size;
    const uint64_t age = choices.below(std::min<uint64_t>(inputs_.size(), uint64_t{1} << choices.below(8)));
    const std::vector<uint8_t>& input = inputs_[inputs_.size() - 1 - (choices.chance(0.5) ? 0 : age)];
    return std::ranges::copy(input | std::views::take(room.size()), room.begin()).out - room.begin();
  }

 private:
  std::bitset<worker::coverage_counters> seen_;
  std::vector<std::vector<uint8_t>> inputs_;
};

Frontier frontier;

/// libFuzzer takes a plain function, and never returns.
std::function<void(Bytes)> test_one;

[[noreturn]] void drive(Strings arguments) {
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  char** list = pointers.data();
  std::_Exit(LLVMFuzzerRunDriver(&count, &list, [](const uint8_t* data, size_t size) {
    if (size > 0) test_one({data, size});
    return 0;
  }));
}

/// Leaves libFuzzer waiting for ever inside a case. It would take the program's exit for a crash of that
/// case.
[[noreturn]] void park(std::promise<void>& done, const std::exception_ptr& failure) {
  on_exit(
      [](int status, void*) {
        (void)std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
  failure ? done.set_exception(failure) : done.set_value();
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  Choices choices(seed);
  size = LLVMFuzzerMutate(data, frontier.offer({data, most}, size, choices), most);
  // Past its end an input's choices all hang on the last byte, so only a full one can change a little.
  for (; size < most; ++size) data[size] = choices.below(256);
  return size;
}

CaseSource case_from_choices(const FuzzRequest& request, std::string_view hexadecimal,
                             const RunOptions& options) {
  std::vector<uint8_t> bytes;
  try {
    boost::algorithm::unhex(hexadecimal, std::back_inserter(bytes));
  } catch (const boost::algorithm::hex_decode_error&) {
    fail("--choices takes pairs of hexadecimal digits");
  }
  return {.count = 1,
          .make = [generator = Generator(request), command = fuzz_command_line(request, options), bytes](
                      uint64_t, Case& subject) { make_case(generator, command, bytes, 0, subject); }};
}

void run_guided(const FuzzRequest& request, uint64_t seed, std::optional<uint64_t> count,
                const std::filesystem::path& store, const RunOptions& options, Sink& sink) {
  const Generator generator(request);
  const std::string command = fuzz_command_line(request, options);
  std::filesystem::create_directories(store);
  MemoryBudget budget(options.memory());
  Job job(options.backend, budget);
  sink.started(job.backend()->info());

  // Reducing a finding runs other graphs, whose edges are not this case's.
  Bytes current;
  RunOptions counting = options;
  counting.triage = [&](Result& result, Backend& backend, const CheckOptions& check) {
    const std::span<const std::byte> edges = backend.take_coverage();
    std::ranges::copy(edges, reinterpret_cast<std::byte*>(&counters.at(graph_counters)));
    frontier.note(current, edges);
    if (!result.fails()) return;
    if (options.triage) options.triage(result, backend, check);
    backend.take_coverage();
  };
  const auto start = std::chrono::steady_clock::now();
  uint64_t number = 0;
  std::promise<void> done;
  const auto judge = [&](Bytes bytes) {
    current = bytes;
    const auto make = [&](uint64_t, Case& subject) {
      make_case(generator, command, bytes, number, subject);
      count_features(subject.model.graph);
    };
    Result result = job.run({.make = make}, 0, counting);
    if (!options.stopped()) sink.add(std::move(result));
    const bool is_late = options.duration && std::chrono::steady_clock::now() - start >= *options.duration;
    return ++number != count && !is_late && !options.stopped();
  };
  test_one = [&](Bytes bytes) {
    try {
      if (!judge(bytes)) park(done, nullptr);
    } catch (...) {
      park(done, std::current_exception());
    }
  };
  // Faults happen in the worker, which is watched already, so libFuzzer handles no signal and sets no limit.
  Strings arguments = {"opsmith",
                       "-verbosity=0",
                       "-max_len=640",
                       "-len_control=0",
                       "-mutate_depth=1",
                       "-timeout=0",
                       "-rss_limit_mb=0",
                       "-report_slow_units=1000000",
                       "-print_funcs=0",
                       "-reduce_inputs=0",
                       "-detect_leaks=0",
                       fmt::format("-seed={}", (seed % INT32_MAX) + 1),
                       std::filesystem::absolute(store)};
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"})
    arguments.push_back(fmt::format("-handle_{}=0", signal));
  std::future<void> finished = done.get_future();
  std::thread(drive, std::move(arguments)).detach();
  finished.get();
}

}  // namespace opsmith
