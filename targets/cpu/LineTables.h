//===- LineTables.h - Source lines for CPU code -----------------*- C++ -*-===//
//
// A place is a chain of calls and scopes, and DWARF's line program has room for
// one number. So that number is an index into a table of our own.
//
//===----------------------------------------------------------------------===//

#ifndef TILEWRIGHT_TARGETS_CPU_LINETABLES_H
#define TILEWRIGHT_TARGETS_CPU_LINETABLES_H

#include "tilewright/runtime/profiler/LineTable.h"

#include "mlir/IR/BuiltinOps.h"

namespace tilewright::cpu {

/// Numbers the places of the ops in `module`, which is in the LLVM dialect, and
/// relocates each op to the line of that number. The table has no rows yet.
runtime::profiler::LineTable numberPlaces(mlir::ModuleOp module);

/// Fills in the rows from the shared object that the module has become.
void readRows(runtime::profiler::LineTable &table, llvm::StringRef object,
              llvm::StringRef entrySymbol);

} // namespace tilewright::cpu

#endif // TILEWRIGHT_TARGETS_CPU_LINETABLES_H
