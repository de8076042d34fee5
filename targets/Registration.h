//===- Registration.h - Everything that the compiler has --------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_REGISTRATION_H
#define TILEWRIGHT_TARGETS_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tilewright {

/// Adds every dialect that any stage uses, with its extensions. That
/// includes the stages of the plug-ins that have been loaded.
void registerAllDialects(mlir::DialectRegistry &registry);

/// Makes every pass and pipeline known by name, for textual pipelines.
void registerAllPasses();

/// Registers every back end, and the drivers that need the compiler. It may be
/// called again, from any thread.
void registerAllTargets();

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_REGISTRATION_H
