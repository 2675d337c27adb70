#pragma once

#include <string_view>

#include "runner/result.h"

// When two causes are one fault.

namespace opsmith {

/// Whether two messages have the same words. A compiler need not name things in the same order twice.
bool says_the_same(std::string_view a, std::string_view b);

/// Whether a compiler that has the first fault would show the second for that alone.
bool explains(const Cause& general, const Cause& other);

/// Whether the second is likely enough to be the first in another guise for one report to serve both.
bool resembles(const Cause& general, const Cause& other);

/// The same, for a known issue, which must not hide a fault on other values or in a more ordinary type.
bool accounts_for(const Cause& known, const Cause& other);

/// Whether a crash and another failure need just the same: code that reads astray may end in any way.
bool is_same_straying(const Cause& crash, const Cause& other);

/// Whether the first shows their fault more plainly.
bool is_plainer(const Cause& a, const Cause& b);

}  // namespace opsmith
