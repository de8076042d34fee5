//===- ThreadPool.h - Persistent worker threads -----------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_CPU_THREADPOOL_H
#define TILEWRIGHT_RUNTIME_CPU_THREADPOOL_H

#include <atomic>
#include <memory>
#include <pthread.h>
#include <vector>

namespace tilewright::runtime {

/// Work that any number of threads can join. Thread 0 is the one that launched
/// it. The others may never come, so each must go on until nothing is left.
class Job {
public:
  virtual void work(unsigned thread) = 0;

protected:
  ~Job() = default;
};

/// Starts a thread that takes no signals. Returns false if the system refuses.
bool startThread(pthread_t &thread, void *(*body)(void *), void *argument);

/// Workers spin for a moment after each job, in case another follows, and then
/// sleep. They live as long as the process.
class ThreadPool {
public:
  /// This process's pool. The child of a `fork` gets a new one.
  static ThreadPool &get();

  /// Runs `job` here and on up to `threads - 1` workers. While the pool serves
  /// another caller, this one works alone.
  void run(Job &job, unsigned threads);

private:
  class Worker;

  std::atomic_flag busy;
  std::vector<std::unique_ptr<Worker>> workers;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_CPU_THREADPOOL_H
