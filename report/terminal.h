#pragma once

#include <string>

#include "report/report.h"

namespace opsmith {

/// `0.40 s, 120/200 cases (300/s): 118 pass, 2 wrong; 1 finding`.
std::string progress_text(const Progress& progress);

/// One line drawn over and over on a terminal, and wiped at the end; in a log, a plain line now and then.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const Progress& progress);

 private:
  bool is_drawn_ = false;
  double next_line_seconds_ = 10;
};

/// What failed, where, and how to replay it, over several lines.
std::string failure_text(const Group& failure);

/// Each finding once, why other cases did not pass, a command's own text, the counts and the outcome.
std::string closing_text(const Summary& summary, const std::string& own_text = {});

}  // namespace opsmith
