#pragma once

#include "report/json.h"
#include "report/summary.h"

namespace opsmith {

/// What the HTML page and the Markdown summary show, as printable text for their templates to escape.
Json page_contents(const Summary& summary);

}  // namespace opsmith
