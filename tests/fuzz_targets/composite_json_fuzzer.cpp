#include <cstdlib>

#include "composite/model.h"
#include "graph/errors.h"

/// Any text is refused with a reason, or is a graph that can be written and read back.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace opsmith;
  Graph graph;
  try {
    graph = parse_composite_json({data, size});
  } catch (const InvalidInput&) {
    return 0;
  } catch (const NoReference&) {
    return 0;
  }
  const std::string text = to_composite_json(graph);
  if (to_composite_json(parse_composite_json(text)) != text) std::abort();
  return 0;
}
