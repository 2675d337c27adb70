#pragma once

#include <rapidcheck.h>

#include "opsmith/cases.h"

namespace opsmith {

/// Generates cases, and shrinks a failing one by nodes, types, attributes, extents and values.
inline rc::Gen<TestCase> cases(const CaseOptions& options = {}) {
  return [options](rc::Random random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(TestCase::draw(options, random.next()), [](const TestCase& failing) {
      return rc::seq::fromContainer(failing.simpler());
    });
  };
}

}  // namespace opsmith
