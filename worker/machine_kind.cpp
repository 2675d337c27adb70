#include "worker/machine_kind.h"

#include <fstream>
#include <map>

namespace opsmith::worker {
namespace {

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

std::string widest_vectors(const std::string& features) {
  for (const std::string name : {"amx_tile", "avx512f", "avx2", "avx", "sve2", "sve"}) {
    if ((' ' + features + ' ').contains(' ' + name + ' ')) return name;
  }
  return "128-bit vectors";
}

}  // namespace

std::string machine_kind(const std::string& cpuinfo) {
  std::map<std::string, std::string> fields;  // Of the first core.
  int cores = 0;
  std::ifstream file(cpuinfo);
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string name = trimmed(line.substr(0, colon));
    cores += name == "processor" ? 1 : 0;
    fields.emplace(name, trimmed(line.substr(colon + 1)));
  }
  if (cores == 0) return {};

  // Virtual machines give many generations one name, hence the numbers, and may hide instruction sets.
  const std::string processor =
      fields.contains("CPU part")
          ? "Arm (" + fields["CPU implementer"] + '/' + fields["CPU part"]
          : fields["model name"] + " (" + fields["cpu family"] + '/' + fields["model"];
  return processor + "), " + widest_vectors(fields["flags"] + ' ' + fields["Features"]) + ", " +
         std::to_string(cores) + (cores == 1 ? " core" : " cores");
}

}  // namespace opsmith::worker
