//===- DiskCache.cpp - Compiled kernels kept between runs -----------------===//

#include "tilewright/runtime/DiskCache.h"
#include "tilewright/runtime/internal/Envelope.h"
#include "tilewright/runtime/internal/Environment.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <vector>

using namespace tilewright::runtime;
namespace fs = std::filesystem;

static constexpr Format entryFormat = {"\x89TWCACH\n", 1, "cache entry"};
static constexpr std::string_view entrySuffix = ".entry";

/// A partial file this old has lost its writer.
static constexpr std::chrono::minutes abandonedAfter{10};

/// A sweep reads the whole directory, so it runs about this many times while
/// the cache fills once, rather than at every store.
static constexpr uint64_t sweepsPerFill = 256;

DiskCache DiskCache::fromEnvironment() {
  std::string directory = getEnvironment("TILEWRIGHT_CACHE_DIR");
  if (directory.empty()) {
    std::string base = getEnvironment("XDG_CACHE_HOME");
    std::string home = getEnvironment("HOME");
    if (!base.empty())
      directory = base + "/tilewright";
    else if (!home.empty())
      directory = home + "/.cache/tilewright";
  }
  std::optional<int64_t> megabytes =
      parseCount(getEnvironment("TILEWRIGHT_CACHE_MAX_MB"));
  return DiskCache(directory,
                   megabytes ? std::min<uint64_t>(*megabytes, UINT32_MAX) << 20
                             : defaultMaxBytes);
}

static std::string getPath(const std::string &directory, std::string_view key) {
  return directory + "/" + getDigest(key).append(entrySuffix);
}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  std::string path = getPath(directory, key);
  struct stat status = {};
  if (directory.empty() || stat(path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode) ||
      static_cast<uint64_t>(status.st_size) > maxBytes)
    return std::nullopt;
  Expected<std::string> bytes = readFile(path);
  if (!bytes)
    return std::nullopt;
  // An entry holds its whole key, so two keys with one digest cannot be
  // confused.
  Expected<EnvelopeReader> entry = EnvelopeReader::open(entryFormat, *bytes);
  if (!entry || entry->readBytes() != key)
    return std::nullopt;
  std::string_view value = entry->readBytes();
  if (!entry->isFinished())
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0); // Eviction goes by this time.
  return std::string(value);
}

/// Removes abandoned files, and then the least recently used entries until the
/// rest fit. Other processes may be doing the same, so any step may fail.
static void sweep(const std::string &directory, uint64_t maxBytes) {
  struct Entry {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  uint64_t total = 0;
  std::error_code listing, ignored;
  for (fs::directory_iterator file(directory, listing), end;
       !listing && file != end; file.increment(listing)) {
    std::error_code noTime, noSize;
    Entry entry{file->last_write_time(noTime), file->file_size(noSize),
                file->path()};
    if (noTime || noSize)
      continue;
    // The directory may hold the user's own files too.
    std::string name = entry.path.filename();
    if (name.ends_with(entrySuffix) &&
        name.find_first_not_of("0123456789abcdef") == 16) {
      total += entry.bytes;
      entries.push_back(std::move(entry));
    } else if (name.starts_with('.') && name.ends_with(PendingFile::suffix) &&
               fs::file_time_type::clock::now() - entry.used > abandonedAfter) {
      fs::remove(entry.path, ignored);
    }
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry &entry : entries) {
    if (total <= maxBytes)
      break;
    fs::remove(entry.path, ignored);
    total -= entry.bytes;
  }
}

bool DiskCache::store(std::string_view key, std::string_view value) const {
  EnvelopeWriter entry;
  entry.writeBytes(key);
  entry.writeBytes(value);
  std::string bytes = entry.seal(entryFormat);
  if (directory.empty() || bytes.size() > maxBytes)
    return false;
  std::error_code ignored;
  fs::create_directories(directory, ignored);
  bool written = replaceFile(getPath(directory, key), bytes).succeeded();

  // The key's hash serves as a coin that needs no state shared between
  // processes.
  if (hashBytes(key) % (maxBytes / sweepsPerFill + 1) < bytes.size())
    sweep(directory, maxBytes);
  return written;
}

/// Locks, or unlocks, `length` bytes of `file`; 0 means all. Such a lock
/// belongs to one opening of the file, so it holds between threads too.
static bool setLock(const FileDescriptor &file, short type, off_t start,
                    off_t length) {
  struct flock range = {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = start;
  range.l_len = length;
  return fcntl(file.get(), F_OFD_SETLK, &range) == 0;
}

void DiskCache::Claim::release() {
  // Closing is not enough, since a forked child may share the opening.
  if (FileDescriptor held = std::move(file))
    setLock(held, F_UNLCK, 0, 0);
}

std::optional<DiskCache::Claim>
DiskCache::tryClaim(std::string_view key) const {
  if (directory.empty() || maxBytes == 0)
    return Claim(FileDescriptor());
  std::error_code ignored;
  fs::create_directories(directory, ignored);
  // Each key is one byte of an empty file, so nothing is left to clean up.
  FileDescriptor file(open((directory + "/.claims").c_str(),
                           O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  if (file && !setLock(file, F_WRLCK, off_t(hashBytes(key) >> 2), 1) &&
      (errno == EAGAIN || errno == EACCES))
    return std::nullopt;
  return Claim(std::move(file));
}
