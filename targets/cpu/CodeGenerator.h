//===- CodeGenerator.h - From LLVM IR to machine code -----------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_CPU_CODEGENERATOR_H
#define TILEWRIGHT_TARGETS_CPU_CODEGENERATOR_H

#include "tilewright/targets/Backend.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tilewright::cpu {

/// Resolves a `cpu` target to LLVM's triple, processor and features.
runtime::Expected<TargetDescription>
describeProcessor(const runtime::Target &target);

/// Drives LLVM for one processor. Each thread needs its own.
class CodeGenerator {
public:
  /// `target` comes from `describeProcessor`.
  explicit CodeGenerator(const TargetDescription &target);
  ~CodeGenerator();

  /// Gives `module` this target and tidies it; with `sanitize`, instruments it
  /// for AddressSanitizer too. The other methods need this done.
  void optimize(llvm::Module &module, bool sanitize);

  std::string emitAssembly(const llvm::Module &module);
  /// Uses up `module`.
  runtime::Expected<std::string> emitObject(llvm::Module &module);

private:
  std::unique_ptr<llvm::TargetMachine> machine;
  std::string tuning;
};

} // namespace tilewright::cpu

#endif // TILEWRIGHT_TARGETS_CPU_CODEGENERATOR_H
