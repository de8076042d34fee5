//===- File.h - Whole files, read and replaced ------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_FILE_H
#define TILEWRIGHT_RUNTIME_FILE_H

#include "tilewright/runtime/Status.h"

#include <string>
#include <string_view>

namespace tilewright::runtime {

/// Owns a file descriptor, or nothing if it is negative.
class FileDescriptor {
public:
  explicit FileDescriptor(int number = -1) : number(number) {}
  FileDescriptor(FileDescriptor &&other) noexcept
      : number(std::exchange(other.number, -1)) {}
  FileDescriptor &operator=(FileDescriptor &&other) noexcept {
    std::swap(number, other.number);
    return *this;
  }
  ~FileDescriptor();

  explicit operator bool() const { return number >= 0; }
  int get() const { return number; }

private:
  int number;
};

/// The error in `errno`, as `cannot <action> '<path>': <reason>`.
Status makeSystemError(std::string_view action, std::string_view path);

/// Returns false, with `errno` set, unless all of `bytes` were written.
bool writeAll(int descriptor, std::string_view bytes);

Expected<std::string> readFile(const std::string &path);
/// Reads what remains of an open file or pipe, which errors call `name`.
Expected<std::string> readToEnd(const FileDescriptor &file,
                                std::string_view name);

/// The directory that the runtime was loaded from.
std::string getLibraryDirectory();

/// A file written beside its destination, and moved there by `commit`. Readers
/// see the old contents or the new, never a part of either.
class PendingFile {
public:
  /// What the names of files end with until they are committed.
  static constexpr std::string_view suffix = ".partial";

  /// The file takes the permissions of the one that it will replace.
  static Expected<PendingFile> create(const std::string &path,
                                      std::string_view bytes);
  PendingFile(PendingFile &&other) noexcept
      : path(std::move(other.path)),
        temporary(std::exchange(other.temporary, {})) {}
  ~PendingFile();

  Status commit();

private:
  PendingFile(std::string path, std::string temporary)
      : path(std::move(path)), temporary(std::move(temporary)) {}

  std::string path;
  std::string temporary;
};

/// Creates and commits a `PendingFile`.
Status replaceFile(const std::string &path, std::string_view bytes);

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_FILE_H
