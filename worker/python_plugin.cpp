// What Python loads to become a worker, so that the protocol and the checks on tensors are written once.

#include "worker/serve.h"

/// The plug-in interface as ctypes can offer it, which cannot return a structure. See
/// backends/python/host.py.
struct PythonCallbacks {
  OpsmithCode (*create)(const OpsmithOption*, size_t, OpsmithInfo*);
  OpsmithCode (*supports)(const OpsmithModel*);
  OpsmithCode (*compile)();
  OpsmithCode (*run)(const OpsmithTensors*);
  double (*time)();
  const char* message;  ///< Of the last failure.
};

namespace {

const PythonCallbacks* python = nullptr;

OpsmithStatus status(OpsmithCode code) { return {code, python->message}; }

constexpr OpsmithPlugin adapter = {
    .abi = OPSMITH_PLUGIN_ABI,
    .create = [](const OpsmithOption* options, size_t count, void**,
                 OpsmithInfo* info) { return status(python->create(options, count, info)); },
    .compile = [](void*, const OpsmithModel*) { return status(python->compile()); },
    .run = [](void*, const OpsmithTensors* tensors) { return status(python->run(tensors)); },
    .destroy = [](void*) {},
    .supports = [](void*, const OpsmithModel* model) { return status(python->supports(model)); },
    .time = [](void*) { return python->time(); }};

}  // namespace

extern "C" __attribute__((visibility("default"))) int opsmith_serve(int requests, int replies,
                                                                    const PythonCallbacks* callbacks) {
  python = callbacks;
  return opsmith::worker::serve({requests, replies}, &adapter);
}
