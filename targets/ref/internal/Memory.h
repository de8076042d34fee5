//===- Memory.h - The buffers of a launch -----------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_REF_INTERNAL_MEMORY_H
#define TILEWRIGHT_TARGETS_REF_INTERNAL_MEMORY_H

#include "tilewright/runtime/Driver.h"
#include "tilewright/targets/ref/internal/Element.h"

#include "llvm/ADT/ArrayRef.h"

namespace tilewright::ref {

class Memory {
public:
  Memory(llvm::ArrayRef<runtime::Parameter> parameters,
         const runtime::Launch &launch)
      : parameters(parameters), launch(launch) {}

  Lane getArgument(size_t index) const;

  /// A pointer must stay in the buffer of the argument that it derives from.
  /// One of unknown origin, as from a table of pointers, need only be mapped.
  bool canAccess(const Lane &pointer, unsigned bytes);

  /// Where a pointer points, such as `element 9 of 'x', which has elements 0 to
  /// 7`.
  std::string describe(const Lane &pointer, unsigned bytes) const;

private:
  runtime::BufferExtent getExtent(int32_t argument) const;
  bool isMapped(uint64_t address);

  llvm::ArrayRef<runtime::Parameter> parameters;
  const runtime::Launch &launch;
  std::optional<uint64_t> lastMappedPage;
};

} // namespace tilewright::ref

#endif // TILEWRIGHT_TARGETS_REF_INTERNAL_MEMORY_H
