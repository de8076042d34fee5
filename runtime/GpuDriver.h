//===- GpuDriver.h - What drivers of GPUs add -------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_GPUDRIVER_H
#define TILEWRIGHT_RUNTIME_GPUDRIVER_H

#include "tilewright/runtime/Driver.h"

namespace tilewright::runtime {

/// The required feature of a kernel whose programs must all run at once.
inline constexpr char cooperativeFeature[] = "cooperative-launch";
bool isCooperative(const Artifact &artifact);
/// The error for a grid that is too large for that.
Status refuseCooperativeGrid(const Grid &grid);

/// A point in a stream, whose time the device notes as it passes.
class Event {
public:
  virtual ~Event();

  /// Does not wait.
  virtual Expected<bool> hasPassed() const = 0;
  /// Waits for this event. `start` is an earlier one of the same device.
  virtual Expected<double> getSecondsSince(const Event &start) const = 0;
};

/// Memory on a device.
class DeviceBuffer {
public:
  virtual ~DeviceBuffer();

  virtual uint64_t getAddress() const = 0;
  /// These two copy the whole buffer, in order with the default stream.
  virtual Status write(const void *source) = 0;
  virtual Status read(void *destination) const = 0;
  /// Has `stream` fill it with zeros, and does not wait.
  virtual Status clear(void *stream) = 0;
};

/// A driver whose launches are only queued. A kernel's fault is reported by
/// some later call.
class GpuDriver : public Driver {
public:
  GpuDriver *asGpu() final { return this; }

  /// Whether kernels on `device` can use an address that is not known to be
  /// its own: whether it is pinned, or a peer's that has been mapped.
  virtual Expected<bool> canReach(uint64_t address, int device) const = 0;
  virtual Expected<std::unique_ptr<DeviceBuffer>> allocate(int device,
                                                           size_t bytes) = 0;

  /// Takes a workspace's address, and queues the work that uses it.
  using WorkspaceUser = std::function<Status(uint64_t)>;
  /// Lends `use` memory that lasts until `queue` has done that work. The
  /// default waits for it.
  virtual Status withWorkspace(Queue queue, size_t bytes,
                               const WorkspaceUser &use);

  /// Whether work goes into a graph. Such a stream cannot be timed or awaited.
  virtual Expected<bool> isCapturing(Queue queue) const = 0;
  virtual Expected<std::unique_ptr<Event>> recordEvent(Queue queue) = 0;
  virtual Status synchronize(Queue queue) = 0;

protected:
  /// Between two events.
  Expected<double> timeLaunch(const Kernel &kernel, const Launch &launch) final;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_GPUDRIVER_H
