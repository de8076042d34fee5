//===- Support.h - What the unit tests share --------------------*- C++ -*-===//

#ifndef TILEWRIGHT_TEST_UNIT_SUPPORT_H
#define TILEWRIGHT_TEST_UNIT_SUPPORT_H

#include "tilewright/runtime/Status.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <sys/wait.h>
#include <unistd.h>

namespace tilewright::test {

/// The value, which the test cannot go on without.
template <typename T>
T unwrap(runtime::Expected<T> expected) {
  if (!expected)
    throw std::runtime_error(expected.getError().getMessage());
  return std::move(*expected);
}

inline testing::AssertionResult failsWith(const runtime::Status &status,
                                          std::string_view text) {
  if (status.succeeded())
    return testing::AssertionFailure() << "it succeeded";
  return testing::AssertionResult(status.getMessage().find(text) !=
                                  std::string::npos)
         << status.getMessage();
}

template <typename T>
testing::AssertionResult failsWith(const runtime::Expected<T> &expected,
                                   std::string_view text) {
  return failsWith(expected ? runtime::Status() : expected.getError(), text);
}

struct TemporaryDirectory {
  TemporaryDirectory() {
    if (!mkdtemp(path.data()))
      throw std::runtime_error("cannot create " + path);
  }
  TemporaryDirectory(const TemporaryDirectory &) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path); }

  std::string path = testing::TempDir() + "tilewright-XXXXXX";
};

/// Runs `body` in a child process, whose exit code says whether the test has
/// failed. A child that hangs is ended.
inline pid_t startChild(const std::function<void()> &body) {
  std::fflush(nullptr);
  pid_t child = fork();
  if (child < 0)
    throw std::runtime_error("cannot fork");
  if (child > 0)
    return child;
  alarm(120);
  EXPECT_NO_THROW(body());
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure());
}

inline int waitForChild(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

} // namespace tilewright::test

#endif // TILEWRIGHT_TEST_UNIT_SUPPORT_H
