//===- Module.h - IR as Python holds it -------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_PYTHON_BINDINGS_COMPILER_MODULE_H
#define TILEWRIGHT_PYTHON_BINDINGS_COMPILER_MODULE_H

#include "mlir/IR/BuiltinOps.h"

#include <nanobind/nanobind.h>

#include <memory>

namespace tilewright::python {

/// Each module has a context of its own, so that threads can compile at once.
std::shared_ptr<mlir::MLIRContext> createContext();

struct Module {
  std::shared_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> op;
};

void bindBuilder(nanobind::module_ &module);

} // namespace tilewright::python

#endif // TILEWRIGHT_PYTHON_BINDINGS_COMPILER_MODULE_H
