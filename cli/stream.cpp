#include "runner/stream.h"

#include <fmt/std.h>

#include <memory>

#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "graph/errors.h"
#include "report/log.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

struct StreamSettings : Settings {
  fs::path graph;
  fs::path input;
  fs::path output;
  std::optional<uint64_t> frames;
};

/// Prints a line for each frame as it passes.
class FrameTable : public Sink {
 public:
  explicit FrameTable(Sink& next) : next_(next) {}
  void started(const BackendInfo& backend) override { next_.started(backend); }

  void add(Result result) override {
    constexpr double milli = 1e3;
    if (frame_ == 0) {
      print(fmt::format("compile: {:.3f} ms\n{:>8} {:>12} {:>12} {:>12}  verdict\n",
                        result.compile_seconds * milli, "frame", "device ms", "host ms", "overhead ms"));
    }
    print(fmt::format("{:>8} {:>12.3f} {:>12.3f} {:>12.3f}  {}\n", frame_++, result.device_seconds * milli,
                      result.run_seconds * milli, result.overhead_seconds() * milli,
                      to_string(result.verdict)));
    next_.add(std::move(result));
  }

 private:
  Sink& next_;
  uint64_t frame_ = 0;
};

int stream_frames(const StreamSettings& settings) {
  Case subject{.name = settings.graph, .model = read_model(settings.graph, {settings.reading.dims})};
  const FrameFile frames(settings.input, subject.model.graph);
  const uint64_t count = settings.frames.value_or(frames.count());
  for (const fs::path& source : {settings.input, settings.graph}) {
    std::error_code ignored;
    require(!fs::equivalent(source, settings.output, ignored), "--output would overwrite {}", source);
  }
  if (settings.out) ResultsFolder::require_kept(*settings.out, std::array{settings.graph, settings.input});
  require(settings.run.backend.value().via.size() < 2, "a stream runs on one device");

  Strings words = {program_name(),  "stream",   settings.graph,       "--input", settings.input, "--output",
                   settings.output, "--frames", std::to_string(count)};
  for (const auto& [name, extent] : settings.reading.dims)
    words.append_range(Strings{"--dim", fmt::format("{}={}", name, extent)});
  words.append_range(option_words(settings.run));
  subject.replay = shell_line(words);
  return run_reported("stream", settings, count, [&](const RunOptions& options, Report& report) {
    FrameTable table(report);
    stream(subject, frames, count, settings.output, options, table);
    return std::string();
  });
}

}  // namespace

Command stream_command() {
  using Text = const std::string&;
  const auto settings = std::make_shared<StreamSettings>();
  Command command{
      .name = "stream",
      .summary = "Compile a graph once, and run, time and judge it on raw frames from a file",
      .examples = {"opsmith stream model.onnx --input frames.bin --output results.bin --frames 100"},
      .options = {{"graph", "GRAPH", "A composite JSON or .onnx file",
                   [settings](Text text) { settings->graph = text; }, Times::once},
                  {"--input", "FILE", "Frames, each with the bytes of every input in order",
                   [settings](Text text) { settings->input = text; }, Times::once},
                  {"--output", "FILE", "Takes the bytes of every output, frame after frame",
                   [settings](Text text) { settings->output = text; }, Times::once},
                  {"--frames", "N", "How many to run, wrapping round (default: all that the file holds)",
                   [settings](Text text) { settings->frames = parse_count(text, 1); }}},
      .run = [settings] { return stream_frames(*settings); }};
  using enum Shared;
  add_options(command, *settings, {dim, backend, via, profile, timeout, memory, known, out});
  return command;
}

}  // namespace opsmith
