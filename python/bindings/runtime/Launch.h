//===- Launch.h - Launching a loaded kernel from Python ---------*- C++ -*-===//

#ifndef TILEWRIGHT_PYTHON_BINDINGS_RUNTIME_LAUNCH_H
#define TILEWRIGHT_PYTHON_BINDINGS_RUNTIME_LAUNCH_H

#include "tilewright/python/bindings/runtime/Arguments.h"

namespace tilewright::python {

/// Reads a sequence of one to three integers.
runtime::Grid readGrid(std::string_view kernelName, nb::handle grid);

class LoadedKernel {
public:
  LoadedKernel(const runtime::Artifact &artifact, bool prints);

  const std::string &getName() const { return kernel->getArtifact().name; }

  /// Lets other Python threads run meanwhile.
  void launch(const runtime::Grid &grid, const ArgumentPack &arguments) const;

private:
  std::unique_ptr<runtime::Kernel> kernel;
  bool checksAccesses;
  bool prints;
};

/// Adds `LoadedKernel` and `Parameter`.
void bindLaunch(nb::module_ &module);

/// Adds `Dispatcher`, and the methods that `kernel[grid](...)` goes through.
void bindDispatcher(nb::module_ &module);

} // namespace tilewright::python

#endif // TILEWRIGHT_PYTHON_BINDINGS_RUNTIME_LAUNCH_H
