//===- poly-run.cpp - Compiles and launches in one process ----------------===//

#include "Poly.h"

#include "tilewright/runtime/Driver.h"
#include "tilewright/targets/Compile.h"
#include "tilewright/targets/Registration.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/Format.h"

#include <numeric>

using namespace mlir;
using namespace tilewright;

/// Runs a kernel of two arrays and a count on the numbers from 0 to 4.
static runtime::Status run(ModuleOp module, const char *targetName) {
  auto target = runtime::Target::parse(targetName);
  if (!target)
    return target.getError();
  auto artifact = compile(module, *target);
  if (!artifact)
    return artifact.getError();
  auto kernel = runtime::loadKernel(std::move(*artifact));
  if (!kernel)
    return kernel.getError();

  std::array<float, 5> x, y = {};
  std::iota(x.begin(), x.end(), 0.0F);
  uint64_t arguments[] = {uintptr_t(x.data()), uintptr_t(y.data()), x.size()};
  TILEWRIGHT_RETURN_IF_FAILED(
      (*kernel)->launch({.grid = {2, 1, 1}, .arguments = arguments}));
  for (float value : y)
    llvm::outs() << llvm::format("%g\n", value);
  return {};
}

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: poly-run FILE TARGET\n";
    return EXIT_FAILURE;
  }
  DialectRegistry registry;
  registerAllDialects(registry);
  registry.insert<poly::PolyDialect>();
  registerAllTargets();

  MLIRContext context(registry);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], &context);
  PassManager pm(&context);
  pm.addPass(poly::createPolyToTile());
  if (!module || failed(pm.run(*module)))
    return EXIT_FAILURE;
  runtime::Status status = run(*module, argv[2]);
  if (status.failed())
    llvm::errs() << status.getMessage() << "\n";
  return status.failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}
