// ONNX Runtime with a crash behind nested conditions, built with edge coverage. Each condition is one that a
// tenth of large graphs meet, or fewer, so only an engine that keeps its partial successes gets through.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "opsmith/plugin.h"

namespace {

OpsmithPlugin inner;

void spring_trap(std::string_view model) {
  if (!model.contains("Cosh")) return;
  if (!model.contains("Softsign")) return;
  if (!model.contains("CumSum")) return;
  if (!model.contains("Floor")) return;
  if (!model.contains("Selu")) return;
  if (!model.contains("Atanh")) return;
  std::fputs("the trap is sprung\n", stderr);
  std::abort();
}

OpsmithStatus compile(void* self, const OpsmithModel* model) {
  spring_trap({model->bytes, model->size});
  return inner.compile(self, model);
}

}  // namespace

const OpsmithPlugin* opsmith_plugin() {
  void* library = dlopen(ONNXRUNTIME_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  inner = *reinterpret_cast<decltype(&opsmith_plugin)>(dlsym(library, "opsmith_plugin"))();
  static const OpsmithPlugin plugin{inner.abi, inner.create, compile, inner.run, inner.destroy};
  return &plugin;
}
