//===- Plugin.cpp - Targets from shared libraries -------------------------===//

#include "tilewright/runtime/Plugin.h"
#include "tilewright/runtime/DiskCache.h"
#include "tilewright/runtime/Registry.h"
#include "tilewright/runtime/Target.h"
#include "tilewright/runtime/internal/Environment.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <filesystem>
#include <set>

using namespace tilewright::runtime;
namespace fs = std::filesystem;

#define SPELL(symbol) #symbol
#define EXPAND_AND_SPELL(symbol) SPELL(symbol)

static constexpr std::string_view prefix = "libtilewright-", suffix = ".so";

static std::vector<fs::path> getDirectories() {
  std::vector<fs::path> directories;
  std::istringstream list(getEnvironment("TILEWRIGHT_BACKEND_PATH"));
  std::error_code ignored;
  // An empty item does not stand for the current directory.
  for (std::string item; std::getline(list, item, ':');)
    if (!item.empty())
      directories.push_back(fs::absolute(item, ignored));
  return directories;
}

static bool mayBePlugin(std::string_view kind) {
  constexpr std::string_view builtIn[] = {"cpu", "cuda", "hip", "ref", "sim"};
  if (std::ranges::count(builtIn, kind))
    return false;
  Expected<Target> target = Target::parse(kind);
  return target && target->kind == kind;
}

Plugin::Plugin(std::string kind, std::string path)
    : kind(std::move(kind)), path(std::move(path)),
      fingerprint(getCompilerFingerprint(this->path)) {}

const Plugin *Plugin::find(std::string_view kind) {
  static constinit Registry<Plugin> found;
  if (!mayBePlugin(kind))
    return nullptr;
  if (const Plugin *plugin = found.lookup(kind))
    return plugin;
  std::error_code ignored;
  for (const fs::path &directory : getDirectories())
    if (fs::path path =
            directory / std::string(prefix).append(kind).append(suffix);
        fs::is_regular_file(path, ignored))
      return found.add(std::make_unique<Plugin>(std::string(kind), path));
  return nullptr;
}

std::vector<const Plugin *> Plugin::findAll() {
  std::set<std::string> kinds;
  for (const fs::path &directory : getDirectories()) {
    std::error_code error;
    for (fs::directory_iterator entry(directory, error), end;
         !error && entry != end; entry.increment(error))
      if (std::string name = entry->path().stem(); name.starts_with(prefix))
        kinds.insert(name.substr(prefix.size()));
  }
  std::vector<const Plugin *> plugins;
  for (const std::string &kind : kinds)
    if (const Plugin *plugin = find(kind))
      plugins.push_back(plugin);
  return plugins;
}

/// The loader would map the missing pages of such a file, and die reading them.
static bool isCutShort(std::string_view file) {
  Elf64_Ehdr header;
  if (!file.starts_with(ELFMAG) || file.size() < sizeof(header))
    return false;
  std::memcpy(&header, file.data(), sizeof(header));
  return header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize >
         file.size();
}

Expected<void *> Plugin::findFactory(std::string_view part) const {
  Expected<std::string> file = readFile(path);
  if (!file)
    return refuse(file.getError().getMessage());
  if (isCutShort(*file))
    return refuse("the file is truncated");
#ifndef TILEWRIGHT_SHARED_LLVM
  if (file->find("libMLIR.so") != std::string::npos)
    return refuse("it links the system's MLIR, and this build of Tilewright "
                  "holds its own; use one built from source");
#endif
  // It must share this installation's compiler, not load the one that it was
  // built against. A library with only a driver needs none.
  if (std::string compiler = "libTilewrightCompiler.so";
      file->find(compiler) != std::string::npos &&
      !dlopen(compiler.c_str(), RTLD_NOW | RTLD_NOLOAD))
    dlopen((getLibraryDirectory() + "/" + compiler).c_str(), RTLD_NOW);

  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return refuse(dlerror());
  std::string symbol = EXPAND_AND_SPELL(TILEWRIGHT_PLUGIN_SYMBOL(PART));
  symbol.replace(symbol.find("PART"), 4, part);
  if (void *factory = dlsym(library, symbol.c_str()))
    return factory;
  return refuse("it does not export " + symbol +
                "; was it built for another release?");
}

Status Plugin::refuse(const std::string &reason) const {
  return makeError(ErrorKind::Unsupported, "cannot use the plug-in '", path,
                   "' for target '", kind, "': ", reason);
}
