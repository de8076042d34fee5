//===- DLPack.h - The binary interface of DLPack 1.x ------------*- C++ -*-===//
//
// Only the leading fields that a launch reads.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_PYTHON_BINDINGS_RUNTIME_DLPACK_H
#define TILEWRIGHT_PYTHON_BINDINGS_RUNTIME_DLPACK_H

#include <cstdint>

namespace tilewright::python::dlpack {

enum class Device : int32_t {
  Cpu = 1,
  Cuda = 2,
  CudaHost = 3,
  Rocm = 10,
  RocmHost = 11,
  CudaManaged = 13
};

enum class TypeCode : uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Bool = 6,
  F8E4M3FN = 10,
  F8E4M3FNUZ = 11,
  F8E5M2 = 12,
  F8E5M2FNUZ = 13,
};

struct Tensor {
  void *data;
  Device device;
  int32_t deviceIndex;
  int32_t rank;
  TypeCode code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t *shape;
  const int64_t *strides;
  uint64_t byteOffset;
};

struct Version {
  uint32_t major;
  uint32_t minor;
};

struct VersionedTensor {
  static constexpr uint64_t readOnly = 1;
  static constexpr uint64_t copied = 2;

  Version version;
  void *owner;
  void (*deleter)(VersionedTensor *);
  uint64_t flags;
  Tensor tensor;
};

/// What a class offers as `__dlpack_c_exchange_api__`.
struct ExchangeApi {
  Version version;
  const ExchangeApi *olderVersion;
  void *owningConversions[3];
  /// May be null. Returns nonzero, with a Python exception set, on failure.
  int (*borrow)(void *object, Tensor *out);
};

} // namespace tilewright::python::dlpack

#endif // TILEWRIGHT_PYTHON_BINDINGS_RUNTIME_DLPACK_H
