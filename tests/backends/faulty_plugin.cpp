// ONNX Runtime with a fault planted in it:
//
//   fault=NAME    one of `faults` below; so does the variable OPSMITH_TEST_FAULT
//   at=compile    strikes after compiling rather than after running, if the fault needs no tensor
//   when=TEXT     strikes only models whose bytes hold TEXT, such as an operator's name
//   slowdown=N    does every run N times; so does the variable OPSMITH_TEST_SLOWDOWN, which no baseline sees
//
// Other options go to ONNX Runtime.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "opsmith/plugin.h"

namespace {

using Bytes = std::span<unsigned char>;

Bytes bytes_of(const DLTensor& tensor) {
  return {static_cast<unsigned char*>(tensor.data), opsmith_byte_count(&tensor)};
}

Bytes last_element(const DLTensor& tensor) {
  const Bytes bytes = bytes_of(tensor);
  return bytes.last(std::min<size_t>(bytes.size(), (tensor.dtype.bits + 7) / 8));
}

struct State {
  const OpsmithPlugin* inner = nullptr;
  std::string fault = "none";
  std::string at = "run";
  std::string when;
  int slowdown = 1;
  bool applies = false;
  std::vector<unsigned char> before_run;
  std::vector<std::vector<char>> hoard;
};

State& state() {
  static State state;
  return state;
}

void hoard_memory() { state().hoard.emplace_back(size_t{8} << 20U, 1); }

using Fault = void (*)(const OpsmithTensors&);
using Tensors = const OpsmithTensors&;

const std::map<std::string, Fault>& faults() {
  static const std::map<std::string, Fault> faults = {
      {"none", [](Tensors) {}},
      {"crash",
       [](Tensors) {
         std::fputs("about to crash\n", stderr);
         std::raise(SIGSEGV);
       }},
      {"abort", [](Tensors) { std::abort(); }},
      {"exit", [](Tensors) { _exit(3); }},
      {"hang",
       [](Tensors) {
         for (;;) pause();
       }},
      {"leak", [](Tensors) { hoard_memory(); }},
      {"memory",
       [](Tensors) {
         // Bounded, so that a cap that fails shows as a timeout and spares the machine.
         while (state().hoard.size() < 256) hoard_memory();
         for (;;) pause();
       }},
      {"print",
       [](Tensors) {
         for (int line = 0; line < 10000; ++line) std::puts(R"({"outcome":"error"})");
       }},
      {"flood",
       [](Tensors) {
         const std::string text(size_t{1} << 20U, 'x');
         for (int times = 0; times < 64; ++times) std::fputs(text.c_str(), stderr);
       }},
      {"nonsense",
       [](Tensors) {
         // One of the worker's own descriptors past the arena's is the pipe for replies.
         constexpr std::string_view text = "\x01 no reply\n";
         for (int fd = 4; fd < 8; ++fd) std::ignore = write(fd, text.data(), text.size());
       }},
      {"crash-once",
       [](Tensors) {
         if (std::filesystem::create_directory("has-crashed")) std::abort();
       }},
      {"write-input",
       [](Tensors tensors) { bytes_of(tensors.inputs[tensors.input_count - 1]).back() ^= 1U; }},
      {"overrun", [](Tensors tensors) { *std::to_address(bytes_of(tensors.outputs[0]).end()) = 0; }},
      {"underrun", [](Tensors tensors) { *(bytes_of(tensors.outputs[0]).data() - 1) = 0; }},
      {"unwritten",
       [](Tensors tensors) {
         std::ranges::copy(state().before_run, last_element(tensors.outputs[0]).begin());
       }},
      {"infinity",
       [](Tensors tensors) {
         // For an elementwise operator in float32: a wrong result wherever the operand is infinite.
         const std::span out(static_cast<float*>(tensors.outputs[0].data),
                             bytes_of(tensors.outputs[0]).size() / 4);
         const std::span in(static_cast<const float*>(tensors.inputs[0].data),
                            bytes_of(tensors.inputs[0]).size() / 4);
         for (size_t i = 0; i < std::min(in.size(), out.size()); ++i) out[i] = std::isinf(in[i]) ? 7 : out[i];
       }},
      {"corrupt",
       [](Tensors tensors) {
         // The lowest bit of a bool, and of anything else the highest below the sign.
         const Bytes element = last_element(tensors.outputs[0]);
         if (!element.empty()) element.back() ^= tensors.outputs[0].dtype.code == kDLBool ? 1U : 0x40U;
       }},
  };
  return faults;
}

OpsmithStatus strike(std::string_view stage, OpsmithStatus status, const OpsmithTensors& tensors) {
  if (status.code == OPSMITH_OK && state().applies && state().at == stage)
    faults().at(state().fault)(tensors);
  return status;
}

OpsmithStatus create(const OpsmithOption* options, size_t count, void** self, OpsmithInfo* info) {
  void* library = dlopen(ONNXRUNTIME_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {OPSMITH_ERROR, dlerror()};
  state().inner = reinterpret_cast<decltype(&opsmith_plugin)>(dlsym(library, "opsmith_plugin"))();

  if (const char* slowdown = std::getenv("OPSMITH_TEST_SLOWDOWN")) state().slowdown = std::stoi(slowdown);
  if (const char* fault = std::getenv("OPSMITH_TEST_FAULT")) state().fault = fault;
  std::vector<OpsmithOption> others;
  for (const OpsmithOption& option : std::span(options, count)) {
    const std::string_view key = option.key;
    if (key == "fault") {
      state().fault = option.value;
    } else if (key == "at") {
      state().at = option.value;
    } else if (key == "when") {
      state().when = option.value;
    } else if (key == "slowdown") {
      state().slowdown = std::stoi(option.value);
    } else {
      others.push_back(option);
    }
  }
  if (!faults().contains(state().fault)) return {OPSMITH_ERROR, "unknown fault"};
  return state().inner->create(others.data(), others.size(), self, info);
}

OpsmithStatus compile(void* self, const OpsmithModel* model) {
  state().applies = std::string_view(model->bytes, model->size).contains(state().when);
  return strike("compile", state().inner->compile(self, model), model->tensors);
}

OpsmithStatus run(void* self, const OpsmithTensors* tensors) {
  const Bytes element = last_element(tensors->outputs[0]);
  state().before_run.assign(element.begin(), element.end());
  for (int i = 1; i < state().slowdown && state().applies; ++i) state().inner->run(self, tensors);
  return strike("run", state().inner->run(self, tensors), *tensors);
}

void destroy(void* self) { state().inner->destroy(self); }

constexpr OpsmithPlugin plugin{OPSMITH_PLUGIN_ABI, create, compile, run, destroy};

}  // namespace

const OpsmithPlugin* opsmith_plugin() { return &plugin; }
