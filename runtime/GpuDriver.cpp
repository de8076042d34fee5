//===- GpuDriver.cpp - What drivers of GPUs add ---------------------------===//

#include "tilewright/runtime/GpuDriver.h"

using namespace tilewright::runtime;

Event::~Event() = default;
DeviceBuffer::~DeviceBuffer() = default;

Expected<double> GpuDriver::timeLaunch(const Kernel &kernel,
                                       const Launch &launch) {
  Expected<std::unique_ptr<Event>> start = recordEvent(launch.queue);
  if (!start)
    return start.getError();
  TILEWRIGHT_RETURN_IF_FAILED(kernel.launch(launch));
  Expected<std::unique_ptr<Event>> end = recordEvent(launch.queue);
  return end ? (*end)->getSecondsSince(**start) : end.getError();
}
