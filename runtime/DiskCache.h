//===- DiskCache.h - Compiled kernels kept between runs ---------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_DISKCACHE_H
#define TILEWRIGHT_RUNTIME_DISKCACHE_H

#include "tilewright/runtime/File.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tilewright::runtime {

/// Maps keys to bytes, with one file for each entry. Threads and processes may
/// share a directory. No fault of the disk is an error: what cannot be read
/// back intact is a miss, and what cannot be written is dropped.
class DiskCache {
public:
  static constexpr uint64_t defaultMaxBytes = uint64_t{1} << 30;

  explicit DiskCache(std::string directory, uint64_t maxBytes = defaultMaxBytes)
      : directory(std::move(directory)), maxBytes(maxBytes) {}

  /// Follows `TILEWRIGHT_CACHE_DIR` (else `tilewright` in the user's cache
  /// directory) and `TILEWRIGHT_CACHE_MAX_MB`.
  static DiskCache fromEnvironment();

  const std::string &getDirectory() const { return directory; }

  /// A key is any text: the file is named by its digest.
  std::optional<std::string> load(std::string_view key) const;
  /// Returns whether the entry was written. Evicts the least recently used.
  bool store(std::string_view key, std::string_view value) const;

  /// Tells other threads and processes that an entry is being made. It ends
  /// with this object, or with the process.
  class Claim {
  public:
    explicit Claim(FileDescriptor file) : file(std::move(file)) {}
    Claim(Claim &&) = default;
    ~Claim() { release(); }
    void release();

  private:
    FileDescriptor file;
  };
  /// Fails only while another holds the claim on `key`. Where the disk has no
  /// locks or keeps nothing, everyone gets one.
  std::optional<Claim> tryClaim(std::string_view key) const;

private:
  std::string directory;
  uint64_t maxBytes;
};

/// Changes whenever the code of the compiler in the file `binary` does, or that
/// of the LLVM beneath it. Reads build IDs, and loads nothing.
std::string getCompilerFingerprint(const std::string &binary);

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_DISKCACHE_H
