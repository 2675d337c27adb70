#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opsmith/opsmith.h"

namespace opsmith {

/// Which graphs to draw, as for `opsmith fuzz`.
struct CaseOptions {
  std::vector<std::string> operators{};  ///< None: all. One: that operator alone, unless `nodes` is set.
  std::optional<std::string> dtype{};
  std::optional<std::int64_t> nodes{};  ///< Unset: from 1 to 50.
  std::optional<int> opset{};
  std::int64_t mean_elements = 1024;
};

/// Dense and row-major. Four-bit elements lie two to a byte.
struct TensorData {
  std::string name;
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::vector<std::byte> bytes;
};

/// A valid graph of standard ONNX operators, with a value for each input.
class TestCase {
 public:
  /// Throws std::runtime_error, saying which rule an impossible request breaks.
  static TestCase draw(const CaseOptions& options, std::uint64_t seed);

  /// The valid cases that are one step simpler, boldest first.
  std::vector<TestCase> simpler() const;

  /// Of each node, in order.
  std::vector<std::string> operators() const;
  std::vector<TensorData> inputs() const;
  /// The bytes of an ONNX model.
  std::string onnx() const;
  /// With the inputs' values, so that `opsmith run` takes it as it is.
  std::string composite_json() const;

  /// Has a backend build and run it, and judges that. Throws std::runtime_error if the backend will not
  /// start.
  CaseOutcome check(const std::string& backend = "onnxruntime",
                    const std::string& profile = "portable") const;
  /// Judges outputs that you computed from `inputs()`, in the model's order.
  CaseOutcome verify(const std::vector<TensorData>& outputs, const std::string& profile = "portable") const;

  friend std::ostream& operator<<(std::ostream& stream, const TestCase& shown);

 private:
  struct State;
  explicit TestCase(State state);

  std::shared_ptr<const State> state_;
};

}  // namespace opsmith
