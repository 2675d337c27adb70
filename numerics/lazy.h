#pragma once

#include <memory>

namespace opsmith {

class Source;
using Lazy = std::shared_ptr<Source>;

}  // namespace opsmith
