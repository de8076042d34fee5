//===- RunLLVM.h - LLVM's optimiser and code generators ---------*- C++ -*-===//

#ifndef TILEWRIGHT_TARGETS_RUNLLVM_H
#define TILEWRIGHT_TARGETS_RUNLLVM_H

#include "tilewright/runtime/Status.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/CodeGen.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tilewright {

/// Runs `pipeline`, which is valid and in the syntax of `opt -passes`.
void runLLVMPasses(llvm::TargetMachine &machine, llvm::Module &module,
                   llvm::StringRef pipeline);

/// Uses up `module`. Passes that cost our code much and gain it nothing are
/// left out.
runtime::Expected<std::string> emitMachineCode(llvm::TargetMachine &machine,
                                               llvm::Module &module,
                                               llvm::CodeGenFileType type);

std::string printLLVMModule(const llvm::Module &module);

/// Turns a fatal error of LLVM's, such as an instruction that the target lacks,
/// into a result. The task's frames are then abandoned and what they own leaks,
/// so they should own the whole `LLVMContext`.
runtime::Status catchFatalErrors(llvm::function_ref<runtime::Status()> task);

} // namespace tilewright

#endif // TILEWRIGHT_TARGETS_RUNLLVM_H
