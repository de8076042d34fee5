//===- Memory.cpp - The buffers of a launch -------------------------------===//

#include "tilewright/targets/ref/internal/Memory.h"

#include "llvm/Support/FormatVariadic.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace tilewright;
using namespace tilewright::ref;

Lane Memory::getArgument(size_t index) const {
  runtime::ParameterType type = parameters[index].type;
  uint64_t bits = launch.arguments[index];
  if (type.isPointer())
    return {.bits = bits, .argument = static_cast<int32_t>(index)};
  bits &= llvm::maxUIntN(8 * getBytes(type.element));
  return {type.element == runtime::ElementType::I1 ? bits != 0 : bits};
}

runtime::BufferExtent Memory::getExtent(int32_t argument) const {
  return argument < 0 || launch.extents.empty() ? runtime::BufferExtent()
                                                : launch.extents[argument];
}

bool Memory::isMapped(uint64_t address) {
  static const uint64_t pageBytes = sysconf(_SC_PAGESIZE);
  uint64_t page = address - address % pageBytes;
  unsigned char isResident = 0;
  if (page != lastMappedPage &&
      mincore(reinterpret_cast<void *>(page), 1, &isResident) != 0)
    return false;
  lastMappedPage = page;
  return true;
}

bool Memory::canAccess(const Lane &pointer, unsigned bytes) {
  uint64_t address = pointer.bits;
  runtime::BufferExtent extent = getExtent(pointer.argument);
  if (!extent.isKnown())
    return isMapped(address) && isMapped(address + bytes - 1);
  return address >= extent.begin && address < extent.end &&
         bytes <= extent.end - address;
}

std::string Memory::describe(const Lane &pointer, unsigned bytes) const {
  if (pointer.argument < 0)
    return llvm::formatv("address {0:x}", pointer.bits);
  auto getIndex = [&](uint64_t address) {
    return llvm::divideFloorSigned(
        static_cast<int64_t>(address - launch.arguments[pointer.argument]),
        int64_t{bytes});
  };
  std::string place =
      llvm::formatv("element {0} of '{1}'", getIndex(pointer.bits),
                    parameters[pointer.argument].name);
  runtime::BufferExtent extent = getExtent(pointer.argument);
  if (!extent.isKnown())
    return place;
  if (extent.end - extent.begin < bytes)
    return place + ", which has none";
  return llvm::formatv("{0}, which has elements {1} to {2}", place,
                       getIndex(extent.begin + bytes - 1),
                       getIndex(extent.end) - 1);
}
