//===- kernel-lsp-server.cpp - A language server for IR -------------------===//

#include "tilewright/targets/Registration.h"
#include "tilewright/tools/support/Main.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

using namespace tilewright;
using runtime::Status;

int main(int argc, char **argv) {
  return tools::runTool("kernel-lsp-server", [&] {
    mlir::DialectRegistry registry;
    registerAllDialects(registry);
    return failed(mlir::MlirLspServerMain(argc, argv, registry))
               ? runtime::invalidInput("the session ended without a shutdown")
               : Status();
  });
}
