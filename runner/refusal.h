#pragma once

#include <functional>
#include <span>

#include "runner/check.h"

namespace opsmith {

/// Turns `unsupported` into `error` if the backend runs the same model unoptimised, or each of its nodes
/// alone: it then lacks nothing that the model needs. `write_inputs` gives it the inputs that it refused.
void question_refusal(Result& result, const Model& model,
                      const std::function<void(std::span<const Tensor>)>& write_inputs, Backend& backend,
                      const CheckOptions& options);

}  // namespace opsmith
