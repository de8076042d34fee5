//===- LineTables.cpp - Source lines for CPU code -------------------------===//

#include "tilewright/targets/cpu/LineTables.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"

#include <map>

using namespace mlir;
using namespace mlir::LLVM;
using namespace tilewright;
using runtime::profiler::LineTable;

/// Leaves out the frames of the language's own library.
static void appendFrames(Location location, LineTable::Place &place) {
  if (auto call = dyn_cast<CallSiteLoc>(location)) {
    appendFrames(call.getCaller(), place);
    appendFrames(call.getCallee(), place);
  } else if (auto named = dyn_cast<NameLoc>(location)) {
    appendFrames(named.getChildLoc(), place);
  } else if (auto fused = dyn_cast<FusedLoc>(location)) {
    if (!fused.getLocations().empty())
      appendFrames(fused.getLocations().front(), place);
  } else if (auto line = dyn_cast<FileLineColRange>(location)) {
    StringRef file = line.getFilename();
    if (!file.contains("/tilewright/language/"))
      place.push_back({file.str(), line.getStartLine()});
  }
}

LineTable cpu::numberPlaces(ModuleOp module) {
  MLIRContext *context = module.getContext();
  auto createId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  auto file = DIFileAttr::get(context, "places", "");
  auto unit = DICompileUnitAttr::get(createId(), llvm::dwarf::DW_LANG_C, file,
                                     /*producer=*/{}, /*isOptimized=*/true,
                                     DIEmissionKind::LineTablesOnly);
  LineTable table;
  std::map<LineTable::Place, size_t> numbers = {{{}, 0}};
  for (auto function : module.getOps<LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    auto subprogram = DISubprogramAttr::get(
        context, createId(), unit, file, function.getSymNameAttr(),
        /*linkageName=*/{}, file, /*line=*/0, /*scopeLine=*/0,
        DISubprogramFlags::Definition | DISubprogramFlags::Optimized,
        DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}), {},
        {});
    function.walk([&](Operation *op) {
      LineTable::Place place;
      appendFrames(op->getLoc(), place);
      auto [entry, isNew] = numbers.try_emplace(place, numbers.size());
      if (isNew)
        table.places.push_back(place);
      op->setLoc(FusedLoc::get(
          context, {FileLineColLoc::get(file.getName(), entry->second, 0)},
          subprogram));
    });
  }
  return table;
}

void cpu::readRows(LineTable &table, StringRef object, StringRef entrySymbol) {
  auto file = cantFail(
      llvm::object::ObjectFile::createELFObjectFile({object, "kernel"}));
  uint64_t entry = 0;
  for (llvm::object::SymbolRef symbol : file->symbols())
    if (cantFail(symbol.getName()) == entrySymbol)
      entry = cantFail(symbol.getAddress());

  // Of several rows at one address, the last counts.
  std::map<int64_t, size_t> places;
  auto dwarf = llvm::DWARFContext::create(*file);
  for (const auto &unit : dwarf->compile_units())
    if (const auto *lines = dwarf->getLineTableForUnit(unit.get()))
      for (const llvm::DWARFDebugLine::Row &row : lines->Rows) {
        auto offset = static_cast<int64_t>(row.Address.Address - entry);
        // Code that LLVM has moved or merged has line 0, and is left to the
        // line before it.
        if (row.EndSequence)
          places.try_emplace(offset, 0);
        else if (row.Line != 0 && row.Line < table.places.size())
          places[offset] = row.Line;
      }
  for (auto [offset, place] : places)
    if (table.rows.empty() || table.rows.back().place != place)
      table.rows.push_back({offset, place});
}
