//===- Fingerprint.cpp - Telling builds of the compiler apart -------------===//

#include "tilewright/runtime/DiskCache.h"
#include "tilewright/runtime/File.h"
#include "tilewright/runtime/internal/Envelope.h"

#include <algorithm>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

using namespace tilewright;
using namespace tilewright::runtime;

template <typename T>
static bool readAt(const FileDescriptor &file, uint64_t offset, T &value) {
  return pread(file.get(), &value, sizeof(T), static_cast<off_t>(offset)) ==
         sizeof(T);
}

/// The linker's hash of an ELF file's contents; empty if it has none.
static std::string readBuildId(const std::string &path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Elf64_Ehdr header;
  if (!readAt(file, 0, header) ||
      !std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG))
    return {};
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment;
    if (!readAt(file, header.e_phoff + index * sizeof(segment), segment) ||
        segment.p_type != PT_NOTE)
      continue;
    auto align = [step =
                      std::max<uint64_t>(segment.p_align, 4)](uint64_t offset) {
      return (offset + step - 1) / step * step;
    };
    Elf64_Nhdr note;
    for (uint64_t offset = segment.p_offset;
         offset < segment.p_offset + segment.p_filesz &&
         readAt(file, offset, note);) {
      offset = align(offset + sizeof(note) + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) {
        std::string id(std::min(note.n_descsz, 64U), '\0');
        return pread(file.get(), id.data(), id.size(),
                     static_cast<off_t>(offset)) > 0
                   ? id
                   : "";
      }
      offset = align(offset + note.n_descsz);
    }
  }
  return {};
}

std::string runtime::getCompilerFingerprint(const std::string &binary) {
  std::string identity = readBuildId(binary);
  if (identity.empty())
    if (Expected<std::string> contents = readFile(binary))
      identity = std::move(*contents);
  identity += readBuildId(getLibraryDirectory() + "/libTilewrightCompiler.so");
#ifdef TILEWRIGHT_SHARED_LLVM
  for (const char *library : {TILEWRIGHT_SHARED_LLVM})
    identity += readBuildId(library);
#endif
  return getDigest(identity);
}
