//===- Mirror.cpp - A launch's arrays, copied to a GPU --------------------===//

#include "tilewright/tools/run/Mirror.h"

using namespace tilewright::runtime;
using tilewright::tools::Mirror;

Expected<Mirror> Mirror::create(Driver &driver, const Launch &launch) {
  Mirror mirror;
  mirror.gpu = driver.asGpu();
  mirror.launch = launch;
  mirror.slots.assign(launch.arguments.begin(), launch.arguments.end());
  for (size_t index = 0; mirror.gpu && index < launch.extents.size(); ++index) {
    auto [begin, end] = launch.extents[index];
    if (begin == end)
      continue;
    auto buffer = mirror.gpu->allocate(launch.queue.device, end - begin);
    if (!buffer)
      return buffer.getError();
    mirror.slots[index] = (*buffer)->getAddress();
    mirror.copies.push_back(
        {reinterpret_cast<void *>(begin), std::move(*buffer)});
  }
  TILEWRIGHT_RETURN_IF_FAILED(mirror.copyToDevice());
  return mirror;
}

Launch Mirror::getLaunch() const {
  Launch mirrored = launch;
  mirrored.arguments = slots;
  return mirrored;
}

Status Mirror::copyToDevice() const {
  for (const Copy &copy : copies)
    TILEWRIGHT_RETURN_IF_FAILED(copy.buffer->write(copy.host));
  return {};
}

Status Mirror::copyToHost() const {
  if (gpu)
    TILEWRIGHT_RETURN_IF_FAILED(gpu->synchronize(launch.queue));
  for (const Copy &copy : copies)
    TILEWRIGHT_RETURN_IF_FAILED(copy.buffer->read(copy.host));
  return {};
}
