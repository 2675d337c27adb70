#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace opsmith::worker {

/// An element type by its number in ONNX's TensorProto, which the protocol uses, and as DLPack has it.
struct ElementType {
  int onnx;
  DLDataTypeCode code;
  uint8_t bits;
};

constexpr auto element_types = std::to_array<ElementType>({{1, kDLFloat, 32},
                                                           {2, kDLUInt, 8},
                                                           {3, kDLInt, 8},
                                                           {4, kDLUInt, 16},
                                                           {5, kDLInt, 16},
                                                           {6, kDLInt, 32},
                                                           {7, kDLInt, 64},
                                                           {9, kDLBool, 8},
                                                           {10, kDLFloat, 16},
                                                           {11, kDLFloat, 64},
                                                           {12, kDLUInt, 32},
                                                           {13, kDLUInt, 64},
                                                           {14, kDLComplex, 64},
                                                           {16, kDLBfloat, 16},
                                                           {17, kDLFloat8_e4m3fn, 8},
                                                           {18, kDLFloat8_e4m3fnuz, 8},
                                                           {19, kDLFloat8_e5m2, 8},
                                                           {20, kDLFloat8_e5m2fnuz, 8},
                                                           {21, kDLUInt, 4},
                                                           {22, kDLInt, 4},
                                                           {23, kDLFloat4_e2m1fn, 4}});

inline DLDataType dlpack_type(int onnx) {
  for (const ElementType& type : element_types) {
    if (type.onnx == onnx) return {static_cast<uint8_t>(type.code), type.bits, 1};
  }
  throw std::invalid_argument("unknown element type " + std::to_string(onnx));
}

inline int onnx_type(DLDataType dlpack) {
  for (const ElementType& type : element_types) {
    if (type.code == dlpack.code && type.bits == dlpack.bits) return type.onnx;
  }
  throw std::invalid_argument("unknown DLPack type " + std::to_string(dlpack.code));
}

}  // namespace opsmith::worker
