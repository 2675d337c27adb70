#include <opsmith/opsmith.h>

#include <iostream>

int main() {
  const opsmith::Outcome outcome = opsmith::check_operator(
      "relu", {.shapes = {{3, 5}}, .dtypes = {"float32"}, .backend = "plugin:lib=" RELU_PLUGIN});
  std::cout << outcome << '\n';
  return outcome ? 0 : 1;
}
