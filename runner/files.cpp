#include "runner/files.h"

#include "graph/choices.h"
#include "runner/replay.h"

namespace opsmith {

CaseSource file_cases(std::vector<std::filesystem::path> files, const FileOptions& reading,
                      const RunOptions& options) {
  const std::string command = shell_line({program_name(), options.backend ? "run" : "verify"});
  Strings words = option_words(options);
  if (options.backend) words.append_range(Strings{"--seed", std::to_string(reading.seed)});
  for (const auto& [name, extent] : reading.dims)
    words.append_range(Strings{"--dim", name + '=' + std::to_string(extent)});
  if (reading.data) words.append_range(Strings{"--data", reading.data->string()});
  const std::string tail = words.empty() ? "" : ' ' + shell_line(words);

  return {.count = files.size(), .make = [=, paths = std::move(files)](uint64_t index, Case& subject) {
            subject.name = paths[index].string();
            const std::string not_an_option = subject.name.starts_with('-') ? "./" : "";
            subject.replay = command + ' ' + shell_line({not_an_option + subject.name}) + tail;
            subject.model = read_model(paths[index], reading);
            if (reading.data)
              subject.model.data_sets = {read_npy_data_set(subject.model.graph, *reading.data)};
            subject.seed = derive_seed(reading.seed, describe(subject.model.graph));
          }};
}

}  // namespace opsmith
