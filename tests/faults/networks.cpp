#include "tests/faults/networks.h"

#include <cmath>
#include <numbers>

#include "graph/choices.h"
#include "ops/builder.h"
#include "ops/term.h"

namespace opsmith {
namespace {

class Network {
 public:
  explicit Network(DType dtype) : dtype_(dtype) {}

  Term input(Shape shape) { return {builder_, builder_.input("x", {dtype_, std::move(shape)})}; }

  Term weights(Shape shape, double spread, double mean = 0) {
    const Tensor tensor({dtype_, std::move(shape)});
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.set_real(i, mean + (spread * ((2 * choices_.fraction()) - 1)));
    return {builder_, builder_.constant(tensor)};
  }

  Term dense(const Term& x, int64_t width) {
    const int64_t inner = x.shape().back();
    const Term product =
        node("MatMul", {x, weights({inner, width}, std::sqrt(3.0 / static_cast<double>(inner)))});
    return product + weights({width}, 0.1);
  }

  Graph finish(const Term& y, std::string name) {
    builder_.output(y.id());
    return std::move(builder_).finish(std::move(name));
  }

 private:
  DType dtype_;
  GraphBuilder builder_;
  Choices choices_{1};
};

Term gelu(const Term& x) {
  return x * (node("Erf", {x / x.scalar(std::numbers::sqrt2)}) + x.scalar(1)) * x.scalar(0.5);
}

}  // namespace

Graph perceptron(int layers, DType dtype) {
  Network net(dtype);
  Term x = net.input({16, 128});
  for (int layer = 0; layer < layers; ++layer)
    x = layer % 2 == 0 ? gelu(net.dense(x, 128)) : node("Tanh", {net.dense(x, 128)});
  return net.finish(net.dense(x, 10), "perceptron");
}

Graph transformer(int layers, DType dtype) {
  constexpr int64_t tokens = 24;
  constexpr int64_t width = 64;
  constexpr int64_t heads = 4;
  Network net(dtype);
  Term x = net.input({tokens, width});
  const auto normalised = [&](const Term& sum) {
    const Term scale = net.weights({width}, 0.2, 1);
    return node("LayerNormalization", {sum, scale, net.weights({width}, 0.1)});
  };
  const auto by_head = [&](const Ints& order) {
    return transpose(reshape(net.dense(x, width), {tokens, heads, width / heads}), order);
  };
  for (int layer = 0; layer < layers; ++layer) {
    const Term scores = node("MatMul", {by_head({1, 0, 2}), by_head({1, 2, 0})}) * x.scalar(0.25);
    const Term context = node("MatMul", {node("Softmax", {scores}), by_head({1, 0, 2})});
    x = normalised(x + net.dense(reshape(transpose(context, {1, 0, 2}), {tokens, width}), width));
    x = normalised(x + net.dense(node("Gelu", {net.dense(x, 4 * width)}), width));
  }
  return net.finish(x, "transformer");
}

Graph residual_network(int blocks, DType dtype) {
  constexpr int64_t channels = 16;
  Network net(dtype);
  Term x = net.input({2, channels, 12, 12});
  const auto convolved = [&](const Term& in) {
    const Term y =
        node("Conv", {in, net.weights({channels, channels, 3, 3}, 0.14)}, {{"pads", Ints{1, 1, 1, 1}}});
    return node("BatchNormalization", {y, net.weights({channels}, 0.2, 1), net.weights({channels}, 0.1),
                                       net.weights({channels}, 0.1), net.weights({channels}, 0.3, 1)});
  };
  for (int block = 0; block < blocks; ++block)
    x = node("Relu", {x + convolved(node("Relu", {convolved(x)}))});
  return net.finish(net.dense(node("ReduceMean", {x}, {{"axes", Ints{2, 3}}, {"keepdims", int64_t{0}}}), 10),
                    "residual network");
}

}  // namespace opsmith
