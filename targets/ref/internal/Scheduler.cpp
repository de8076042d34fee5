//===- Scheduler.cpp - The order in which programs run --------------------===//

#include "tilewright/targets/ref/internal/Scheduler.h"

using namespace tilewright::ref;
using tilewright::runtime::Status;

/// More programs than a GPU keeps resident, so more than may wait on each
/// other.
static constexpr size_t maxWaitingPrograms = 4096;

Status Scheduler::run(llvm::function_ref<Status(int64_t)> body) {
  runProgram = body;
  current = &turns.emplace_back(0);
  work();
  // Only a thread that finds no program left ends, so none starts after this.
  wakeNext();
  for (std::thread &thread : threads)
    thread.join();
  return status;
}

void Scheduler::work() {
  while (next < programs && status.succeeded()) {
    yields = 0;
    Status result = runProgram(next++);
    if (status.succeeded())
      status = result;
  }
}

void Scheduler::wakeNext() {
  if (waiting.empty())
    return;
  current = waiting.front();
  waiting.pop_front();
  current->release();
}

bool Scheduler::yield() {
  // Another program begins once all that are under way have had a turn.
  if (++yields > waiting.size() && next < programs && status.succeeded() &&
      waiting.size() < maxWaitingPrograms) {
    Turn *turn = &turns.emplace_back(0);
    waiting.push_front(turn);
    threads.emplace_back([this, turn] {
      turn->acquire();
      work();
      wakeNext();
    });
  }
  Turn *mine = current;
  waiting.push_back(mine);
  wakeNext();
  mine->acquire();
  return status.succeeded();
}
