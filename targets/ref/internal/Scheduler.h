//===- Scheduler.h - The order in which programs run ------------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_REF_INTERNAL_SCHEDULER_H
#define TILEWRIGHT_TARGETS_REF_INTERNAL_SCHEDULER_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <deque>
#include <semaphore>
#include <thread>
#include <vector>

namespace tilewright::ref {

/// Runs programs one at a time and in order, so that every launch does the
/// same. A program that waits for another steps aside: its thread serves only
/// to keep its place, and one thread runs at any moment.
class Scheduler {
public:
  explicit Scheduler(int64_t programs) : programs(programs) {}

  /// Stops at the first program that fails.
  runtime::Status run(llvm::function_ref<runtime::Status(int64_t)> body);

  /// Lets the other programs run. Returns false if one of them has failed.
  bool yield();

private:
  using Turn = std::binary_semaphore;

  void work();
  void wakeNext();

  int64_t programs;
  int64_t next = 0;
  llvm::function_ref<runtime::Status(int64_t)> runProgram;
  runtime::Status status;
  std::deque<Turn> turns;
  Turn *current = nullptr;
  std::deque<Turn *> waiting;
  std::vector<std::thread> threads;
  /// Yields since a program last began.
  size_t yields = 0;
};

} // namespace tilewright::ref

#endif // TILEWRIGHT_TARGETS_REF_INTERNAL_SCHEDULER_H
