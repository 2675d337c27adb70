#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith {

using Seconds = std::chrono::duration<double>;

/// `NAME[:key=value,...]`, and where it runs.
struct BackendSpec {
  std::string name = "onnxruntime";
  std::map<std::string, std::string> options;
  /// For each device, the command that starts a worker on it. None: this machine.
  std::vector<std::string> via;

  /// Throws InvalidInput for an unknown backend or option.
  static BackendSpec parse(const std::string& text);
  /// Canonical, and `parse` reads it back. It leaves `via` out.
  std::string text() const;
  /// The same for any build of the backend that is set up alike: no `lib` or `python`, and no option at its
  /// usual value.
  std::string configuration() const;

  /// As given, or else its usual value, or else empty.
  std::string option(const std::string& key) const;
  /// Those that the plug-in gets: usual values too, but none that opsmith itself acts on.
  std::map<std::string, std::string> plugin_options() const;
  /// How many there are, if it runs on devices other than this machine's cores.
  std::optional<int> devices() const;
};

/// A backend that can be named.
struct BackendKind {
  struct Option {
    std::string_view key;  ///< One that ends in a dot starts any number of keys.
    std::string_view meaning;
    std::string_view usual;                 ///< The value that it has when not given, if there is one.
    std::vector<std::string_view> choices;  ///< Empty when they cannot be listed.
  };
  /// What `opsmith backends install` puts in its environment.
  struct Packages {
    std::string_view python;  ///< Its version.
    std::vector<std::string_view> requirements;
  };

  std::string_view name;
  std::string_view summary;
  std::vector<Option> options;
  /// How long it may take over a generated case, which is small. A hang costs a fuzzer this much each time.
  Seconds patience{60};
  std::optional<Packages> packages;

  bool is_python() const { return packages.has_value() || name == "python"; }
  /// It is the user's own, and so are its options.
  bool is_users() const { return name == "plugin" || name == "python"; }
};

std::span<const BackendKind> backend_kinds();
/// Throws InvalidInput.
const BackendKind& kind_named(std::string_view name);

}  // namespace opsmith
