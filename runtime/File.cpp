//===- File.cpp - Whole files, read and replaced --------------------------===//

#include "tilewright/runtime/File.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilewright;
using namespace tilewright::runtime;

FileDescriptor::~FileDescriptor() {
  if (number >= 0)
    close(number);
}

Status runtime::makeSystemError(std::string_view action,
                                std::string_view path) {
  std::string reason = std::generic_category().message(errno);
  return makeError(ErrorKind::System, "cannot ", action, " '", path,
                   "': ", reason);
}

bool runtime::writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes.remove_prefix(written);
    else if (errno != EINTR)
      return false;
  }
  return true;
}

Expected<std::string> runtime::readFile(const std::string &path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file)
    return makeSystemError("read", path);
  return readToEnd(file, path);
}

Expected<std::string> runtime::readToEnd(const FileDescriptor &file,
                                         std::string_view name) {
  struct stat status = {};
  fstat(file.get(), &status);
  // A pipe has no size. The spare byte lets a file's end be seen without
  // growing.
  std::string bytes(std::max<size_t>(status.st_size + 1, 4096), '\0');
  for (size_t size = 0;;) {
    if (size == bytes.size())
      bytes.resize(2 * size);
    ssize_t received = read(file.get(), &bytes[size], bytes.size() - size);
    if (received == 0) {
      bytes.resize(size);
      return bytes;
    }
    if (received > 0)
      size += received;
    else if (errno != EINTR)
      return makeSystemError("read", name);
  }
}

Expected<PendingFile> PendingFile::create(const std::string &path,
                                          std::string_view bytes) {
  static std::atomic<unsigned> serial = 0;
  std::string temporary;
  FileDescriptor file;
  // Containers that share a disk can have the same process ID.
  do {
    temporary = std::filesystem::path(path).replace_filename(
        "." + std::to_string(getpid()) + "-" +
        std::to_string(serial++).append(suffix));
    file = FileDescriptor(
        open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  } while (!file && errno == EEXIST);
  if (!file)
    return makeSystemError("write", path);

  PendingFile pending(path, std::move(temporary));
  if (struct stat old = {}; stat(path.c_str(), &old) == 0)
    fchmod(file.get(), old.st_mode & 0777);
  if (!writeAll(file.get(), bytes))
    return makeSystemError("write", path);
  return pending;
}

PendingFile::~PendingFile() {
  if (!temporary.empty())
    unlink(temporary.c_str());
}

Status PendingFile::commit() {
  if (rename(temporary.c_str(), path.c_str()) != 0)
    return makeSystemError("write", path);
  temporary.clear();
  return {};
}

Status runtime::replaceFile(const std::string &path, std::string_view bytes) {
  Expected<PendingFile> pending = PendingFile::create(path, bytes);
  return pending ? pending->commit() : pending.getError();
}

std::string runtime::getLibraryDirectory() {
  static const char anchor = 0;
  Dl_info self{};
  std::error_code ignored;
  return dladdr(&anchor, &self)
             ? std::filesystem::canonical(self.dli_fname, ignored).parent_path()
             : "";
}
