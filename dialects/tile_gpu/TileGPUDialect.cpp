//===- TileGPUDialect.cpp - The dialect, and its layouts ------------------===//

#include "tilewright/dialects/tile_gpu/TileGPUOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "tilewright/dialects/tile_gpu/TileGPUDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tilewright/dialects/tile_gpu/TileGPUTypes.cpp.inc"

namespace tilewright::gpu {

namespace {
struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const final {
    auto layout = dyn_cast<LayoutAttr>(attribute);
    if (!layout)
      return AliasResult::NoAlias;
    os << (layout.isOverThreads() ? "threads" : "shared");
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileGPUDialect::initialize() {
  addAttributes<LayoutAttr>();
  addTypes<BufferType>();
  addOperations<
#define GET_OP_LIST
#include "tilewright/dialects/tile_gpu/TileGPUOps.cpp.inc"
      >();
  addInterfaces<LayoutAliases>();
}

static constexpr std::array<StringLiteral, 4> inputNames = {"register", "lane",
                                                            "warp", "offset"};

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  std::array<Indices, inputNames.size()> inputs;
  auto parseInput = [&]() -> ParseResult {
    for (auto [name, bases] : llvm::zip_equal(inputNames, inputs))
      if (succeeded(parser.parseOptionalKeyword(name)))
        return failure(
            parser.parseEqual() ||
            parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
              return parser.parseInteger(bases.emplace_back());
            }));
    return parser.emitError(parser.getCurrentLocation(),
                            "expected register, lane, warp or offset");
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseInput))
    return {};
  return parser.getChecked<LayoutAttr>(
      start, parser.getContext(), ArrayRef(inputs[0]), ArrayRef(inputs[1]),
      ArrayRef(inputs[2]), ArrayRef(inputs[3]));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  std::array inputs{getRegisters(), getLanes(), getWarps(), getOffsets()};
  llvm::ListSeparator separator;
  printer << '<';
  for (auto [name, bases] : llvm::zip_equal(inputNames, inputs)) {
    if (bases.empty())
      continue;
    printer << StringRef(separator) << name << " = [";
    llvm::interleaveComma(bases, printer);
    printer << ']';
  }
  printer << '>';
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<Index> registers,
                                 ArrayRef<Index> lanes, ArrayRef<Index> warps,
                                 ArrayRef<Index> offsets) {
  if (lanes.empty() ? !registers.empty() || !warps.empty()
                    : !offsets.empty()) // layout C1
    return emitError() << "a layout has either lanes or offsets";
  if (!LinearMap{Indices(offsets)}.invert()) // layout C3
    return emitError() << "offsets must reach each index once";
  Indices bases(registers);
  llvm::copy_if(llvm::concat<const Index>(lanes, warps),
                std::back_inserter(bases), [](Index basis) { return basis; });
  if (lanes.size() + warps.size() > 10 ||
      !llvm::all_of(bases, llvm::isPowerOf2_32) ||
      !LinearMap{bases}.invert()) // layout C2
    return emitError() << "each bit of the index must be the basis of one "
                          "register, lane or warp bit, of up to 1024 threads";
  return success();
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  int64_t reached =
      int64_t{getDistribution().getMask() | unite(getOffsets())} + 1;
  if (ShapedType::isDynamicShape(shape) ||
      ShapedType::getNumElements(shape) != reached) // layout C4
    return emitError() << "this layout is for " << reached << " elements";
  return success();
}

LayoutAttr getLayout(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? dyn_cast_if_present<LayoutAttr>(tile.getEncoding()) : nullptr;
}

LogicalResult BufferType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 int64_t slots, RankedTensorType tile) {
  LayoutAttr layout = gpu::getLayout(tile);
  if (slots < 1 || slots > 1024 || !tile::isTileType(tile) || !layout ||
      layout.isOverThreads())
    return emitError() << "a buffer holds from 1 to 1024 tiles, with a layout "
                          "over offsets";
  return success();
}

} // namespace tilewright::gpu
