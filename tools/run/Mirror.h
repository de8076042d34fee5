//===- Mirror.h - A launch's arrays, copied to a GPU ------------*- C++ -*-===//

#ifndef TILEWRIGHT_TOOLS_RUN_MIRROR_H
#define TILEWRIGHT_TOOLS_RUN_MIRROR_H

#include "tilewright/runtime/GpuDriver.h"

namespace tilewright::tools {

/// Holds nothing for a driver that runs on the host's memory.
class Mirror {
public:
  /// Each pointer in `launch` is the start of its extent, which must outlive
  /// the result.
  static runtime::Expected<Mirror> create(runtime::Driver &driver,
                                          const runtime::Launch &launch);

  /// The same launch, on the copies.
  runtime::Launch getLaunch() const;
  runtime::Status copyToDevice() const;
  /// Waits for the launch first.
  runtime::Status copyToHost() const;

private:
  struct Copy {
    void *host;
    std::unique_ptr<runtime::DeviceBuffer> buffer;
  };

  runtime::GpuDriver *gpu = nullptr;
  runtime::Launch launch;
  std::vector<uint64_t> slots;
  std::vector<Copy> copies;
};

} // namespace tilewright::tools

#endif // TILEWRIGHT_TOOLS_RUN_MIRROR_H
