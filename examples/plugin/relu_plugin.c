/* The smallest whole plug-in: a "compiler" that takes a graph of one float32 Relu, as composite JSON.
 *
 *   cc -shared -fPIC -I OPSMITH -I DLPACK relu_plugin.c -o librelu.so
 *   opsmith fuzz relu --dtype float32 --backend plugin:lib=librelu.so
 */

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <opsmith/plugin.h>

typedef struct {
  size_t elements;
  double seconds;
} Compiler;

static const OpsmithStatus ok = {OPSMITH_OK, NULL};

static OpsmithStatus create(const OpsmithOption* options, size_t count, void** self, OpsmithInfo* info) {
  (void)options;
  if (count > 0) return (OpsmithStatus){OPSMITH_ERROR, "there are no options"};
  *self = calloc(1, sizeof(Compiler));
  *info = (OpsmithInfo){.version = "1.0", .format = "composite"};
  return ok;
}

static size_t occurrences(const OpsmithModel* model, const char* word) {
  size_t count = 0;
  for (size_t at = 0; at + strlen(word) <= model->size; ++at)
    count += memcmp(model->bytes + at, word, strlen(word)) == 0;
  return count;
}

/* A real compiler would parse the model here. */
static OpsmithStatus supports(void* self, const OpsmithModel* model) {
  (void)self;
  const OpsmithTensors* tensors = &model->tensors;
  if (occurrences(model, "{\"name\": ") != 1 || occurrences(model, "{\"name\": \"Relu\"") != 1 ||
      tensors->input_count != 1 || tensors->output_count != 1)
    return (OpsmithStatus){OPSMITH_UNSUPPORTED, "only a lone Relu is supported"};
  if (tensors->inputs[0].dtype.code != kDLFloat || tensors->inputs[0].dtype.bits != 32)
    return (OpsmithStatus){OPSMITH_UNSUPPORTED, "only float32 is supported"};
  return ok;
}

static OpsmithStatus compile(void* self, const OpsmithModel* model) {
  ((Compiler*)self)->elements = opsmith_byte_count(&model->tensors.inputs[0]) / sizeof(float);
  return ok;
}

static OpsmithStatus run(void* self, const OpsmithTensors* tensors) {
  Compiler* compiler = self;
  const float* x = tensors->inputs[0].data;
  float* y = tensors->outputs[0].data;
  const clock_t start = clock();
  for (size_t i = 0; i < compiler->elements; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  compiler->seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  return ok;
}

static double device_time(void* self) { return ((Compiler*)self)->seconds; }

const OpsmithPlugin* opsmith_plugin(void) {
  static const OpsmithPlugin plugin = {OPSMITH_PLUGIN_ABI, create, compile, run, free, supports, device_time};
  return &plugin;
}
