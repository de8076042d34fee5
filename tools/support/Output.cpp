//===- Output.cpp - Writing results without losing old ones ---------------===//

#include "tilewright/tools/support/Output.h"
#include "tilewright/runtime/File.h"

#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace tilewright;
using namespace tilewright::runtime;
namespace fs = std::filesystem;

static Status writeStream(const tools::Output &output) {
  llvm::outs().flush();
  FileDescriptor file(output.path == "-"
                          ? dup(STDOUT_FILENO)
                          : open(output.path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file || !writeAll(file.get(), output.bytes))
    return makeSystemError("write", output.path);
  return {};
}

Status tools::writeOutputs(llvm::ArrayRef<Output> outputs) {
  std::vector<PendingFile> files;
  std::vector<const Output *> streams;
  for (const Output &output : outputs) {
    std::error_code error;
    fs::file_status status = fs::status(output.path, error);
    if (output.path == "-" ||
        (fs::exists(status) && !fs::is_regular_file(status))) {
      streams.push_back(&output);
      continue;
    }
    // A rename would get round the file's own permissions.
    if (fs::exists(status) && access(output.path.c_str(), W_OK) != 0)
      return makeSystemError("write", output.path);
    std::string path = fs::is_symlink(output.path, error)
                           ? fs::canonical(output.path, error).string()
                           : "";
    Expected<PendingFile> file =
        PendingFile::create(path.empty() ? output.path : path, output.bytes);
    if (!file)
      return file.getError();
    files.push_back(std::move(*file));
  }
  for (const Output *output : streams)
    if (Status status = writeStream(*output); status.failed())
      return status;
  for (PendingFile &file : files)
    if (Status status = file.commit(); status.failed())
      return status;
  return {};
}
