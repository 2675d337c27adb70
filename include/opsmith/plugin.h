/* What a compiler must offer to be tested by opsmith: a shared library that exports `opsmith_plugin`.
 * This header is C. Calls come from one thread, and strings that a plug-in returns must last until its next
 * call. */
#ifndef OPSMITH_PLUGIN_H
#define OPSMITH_PLUGIN_H

/* NOLINTBEGIN(modernize-*) */
#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPSMITH_PLUGIN_ABI 2

typedef enum {
  OPSMITH_OK = 0,
  OPSMITH_UNSUPPORTED = 1, /* The compiler says that it lacks an operator, type or attribute form. */
  OPSMITH_ERROR = 2,       /* Any other failure. */
  OPSMITH_WRONG = 3,       /* It made an output of another shape or type than was asked for. */
  OPSMITH_LOST = 4         /* Its device is out of reach, which is not the compiler's fault. */
} OpsmithCode;

typedef struct {
  OpsmithCode code;
  const char* message; /* May be null. */
} OpsmithStatus;

typedef struct {
  const char* key;
  const char* value;
} OpsmithOption;

typedef struct {
  const char* version; /* Of the compiler. */
  const char* format;  /* The models it takes: "onnx", "composite", "stablehlo", "torch" or "akg". */
  int32_t finite_only; /* Not zero if its code assumes that there is no NaN or infinity. */
  /* The passes that it can switch off, in the order in which they run. With any, it must also take "*". */
  const char* const* passes;
  size_t pass_count;
  int32_t untimed;         /* Not zero if it is a simulator, whose speed means nothing. */
  int32_t narrow_integers; /* Not zero if it documents that it computes int64 in 32 bits. */
} OpsmithInfo;

/* A model's inputs and outputs, in the model's order. Each is dense, row-major, in host memory and aligned to
 * 64 bytes. Four-bit elements lie two to a byte, the first in the low bits. */
typedef struct {
  const DLTensor* inputs; /* Read-only. */
  size_t input_count;
  const DLTensor* outputs;
  size_t output_count;
} OpsmithTensors;

typedef struct {
  const char* bytes;
  size_t size;
  const char* folder;     /* Where its external data lies; may be empty. */
  OpsmithTensors tensors; /* Types and shapes only: `data` is null. */
  /* Passes to leave out of this build; "*" stands for all optimisation. */
  const char* const* disabled;
  size_t disabled_count;
} OpsmithModel;

typedef struct {
  uint32_t abi; /* OPSMITH_PLUGIN_ABI */
  /* Sets `self`, which the other calls get back, and `info`. Must refuse an option that it does not know. */
  OpsmithStatus (*create)(const OpsmithOption* options, size_t count, void** self, OpsmithInfo* info);
  /* Builds a model in place of the one before. Nothing in `model` outlives the call. */
  OpsmithStatus (*compile)(void* self, const OpsmithModel* model);
  /* Runs that model, and returns once every output is written. The addresses may differ between calls. */
  OpsmithStatus (*run)(void* self, const OpsmithTensors* tensors);
  void (*destroy)(void* self);
  /* May be null. Says quickly whether the compiler takes a model; only then does `compile` follow, with the
   * same model. It spares opsmith thousands of builds when it finds out what is supported. */
  OpsmithStatus (*supports)(void* self, const OpsmithModel* model);
  /* May be null. The seconds that the last `run` spent on the device, without transfers and API calls. */
  double (*time)(void* self);
} OpsmithPlugin;

__attribute__((visibility("default"))) const OpsmithPlugin* opsmith_plugin(void);

static inline size_t opsmith_byte_count(const DLTensor* tensor) {
  size_t bits = tensor->dtype.bits;
  for (int32_t axis = 0; axis < tensor->ndim; ++axis) bits *= (size_t)tensor->shape[axis];
  return (bits + 7) / 8;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
