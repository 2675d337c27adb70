#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace opsmith {

enum class Times : uint8_t { at_most_once, once, any, at_least_once };

/// An option, a flag, or an argument known by its position.
struct Option {
  std::string name;   ///< `--seed`; without dashes, a positional argument.
  std::string value;  ///< What the help calls its value. A flag has none.
  std::string help;
  /// Takes each value in turn, or for a flag an empty one. Throws InvalidInput for a bad one.
  std::function<void(const std::string&)> set;
  Times times = Times::at_most_once;
};

/// A command as plain data, so that one file alone compiles the argument parser.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::function<int()> run;  ///< Gives the exit status. Unset where there are subcommands.
  std::vector<Command> subcommands;
};

/// Runs the command that the arguments ask for. Bad usage throws InvalidInput.
int dispatch(const Command& program, std::span<char*> arguments);

}  // namespace opsmith
