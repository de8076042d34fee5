//===- LineTables.cpp - Source lines for GPU code -------------------------===//

#include "tilewright/targets/gpu/LineTables.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::LLVM;

static FileLineColLoc findUserLine(Location location) {
  FileLineColLoc found;
  // A call site's callee is walked before its caller.
  location->walk([&](Location part) {
    auto place = dyn_cast<FileLineColLoc>(part);
    if (!place)
      return WalkResult::advance();
    found = place;
    return place.getFilename().getValue().contains("/tilewright/language/")
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return found;
}

/// PTX's strings hold only printable ASCII, and `ptxas` refuses escapes.
static DIFileAttr describeFile(StringAttr path) {
  std::string text = path.str();
  std::ranges::replace_if(
      text, [](char c) { return !llvm::isPrint(c) || c == '"' || c == '\\'; },
      '?');
  return DIFileAttr::get(path.getContext(), llvm::sys::path::filename(text),
                         llvm::sys::path::parent_path(text));
}

void tilewright::gpu::addLineTables(LLVMFuncOp kernel) {
  FileLineColLoc start = findUserLine(kernel.getLoc());
  if (!start)
    return;
  MLIRContext *context = kernel.getContext();
  auto createId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  DIFileAttr file = describeFile(start.getFilename());
  auto unit = DICompileUnitAttr::get(createId(), llvm::dwarf::DW_LANG_C, file,
                                     StringAttr::get(context, "tilewright"),
                                     /*isOptimized=*/true,
                                     DIEmissionKind::DebugDirectivesOnly);
  auto subprogram = DISubprogramAttr::get(
      context, createId(), unit, file, kernel.getSymNameAttr(),
      /*linkageName=*/{}, file, start.getLine(), start.getLine(),
      DISubprogramFlags::Definition | DISubprogramFlags::Optimized,
      DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}), {},
      {});

  // Without columns, neighbouring instructions share a directive.
  auto scope = [&](FileLineColLoc place) -> Location {
    DILocalScopeAttr scope = subprogram;
    if (place.getFilename() != start.getFilename())
      scope = DILexicalBlockFileAttr::get(subprogram,
                                          describeFile(place.getFilename()), 0);
    return FusedLoc::get(
        context, {FileLineColLoc::get(place.getFilename(), place.getLine(), 1)},
        scope);
  };
  DenseMap<Location, LocationAttr> scoped;
  kernel.walk([&](Operation *op) {
    LocationAttr &location = scoped[op->getLoc()];
    if (!location) {
      FileLineColLoc place = findUserLine(op->getLoc());
      location = scope(place ? place : start);
    }
    op->setLoc(location);
  });
}
