//===- NpyFuzzer.cpp - Reads arbitrary .npy files -------------------------===//

#include "tilewright/tools/run/Npy.h"

#include <cstdlib>

using namespace tilewright;
using namespace tilewright::tools;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (auto opaque : {runtime::ElementType::BF16, runtime::ElementType::I8}) {
    runtime::Expected<Array> array =
        parseNpy({reinterpret_cast<const char *>(data), size}, opaque);
    if (!array)
      continue;
    (void)array->formatType();
    (void)array->format();
    // What is saved must read back as it was.
    runtime::Expected<Array> again = parseNpy(serializeNpy(*array), opaque);
    if (!again || again->getShape() != array->getShape() ||
        !again->getBytes().equals(array->getBytes()))
      std::abort();
  }
  return 0;
}
