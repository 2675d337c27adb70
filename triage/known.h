#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runner/check.h"

namespace opsmith {

/// A failure that has been accepted: of one case, or with one cause.
struct KnownIssue {
  std::string id;
  std::string backend;  ///< Its configuration.
  Verdict verdict = Verdict::wrong;
  std::string note;           ///< For people.
  std::string case_name;      ///< A file's path or a cell such as `Add:bfloat16`; empty if there are causes.
  std::vector<Cause> causes;  ///< The forms in which the fault has been seen.
  std::string example;        ///< A specimen in composite JSON, if one was kept.
  std::string control;        ///< One like it that passed then, if no trigger marks the fault off.

  /// Whether this is about the same case, whatever became of it.
  bool names(const Result& result) const;
  bool accepts(const Result& result, const Cause& its_cause) const;
  /// Whether its example still fails; nothing if it has none.
  std::optional<bool> reproduces(Backend& under_test, const CheckOptions& options) const;
  /// Whether its control fails by now, so that there is a fault that it would hide.
  bool is_outgrown(Backend& under_test, const CheckOptions& options) const;
};

/// How an entry names a backend, or with none the outputs that `verify` judges.
std::string known_backend(const std::optional<BackendSpec>& backend);

/// Throws InvalidInput, naming the file, the place and the cause.
std::vector<KnownIssue> read_known_issues(const std::filesystem::path& file);
std::string known_issues_json(const std::vector<KnownIssue>& issues);

}  // namespace opsmith
