//===- CreateEntries.cpp - Make kernels callable by the runtime -----------===//

#include "tilewright/conversion/tile_to_llvm/Passes.h"
#include "tilewright/passes/ScalarBuilder.h"
#include "tilewright/runtime/KernelABI.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstddef>

namespace tilewright::cpu {
#define GEN_PASS_DEF_CREATEENTRIESPASS
#include "tilewright/conversion/tile_to_llvm/Passes.h.inc"
} // namespace tilewright::cpu

using namespace mlir;
using namespace tilewright;
using namespace tilewright::cpu;
using runtime::KernelContext;
using tile::ScalarBuilder;

namespace {
class EntryBuilder {
public:
  explicit EntryBuilder(func::FuncOp kernel)
      : kernel(kernel), b(kernel),
        bytePointer(tile::PointerType::get(b.getI8Type())) {}

  LogicalResult build();

private:
  void moveBodyIntoLoop();
  void lowerAssert(tile::AssertOp op);
  Value read(Value base, size_t byteOffset, Type type);
  Value createData(StringRef bytes, Type type);
  Value createString(StringRef text);
  void callRuntime(size_t hookOffset, ValueRange arguments);
  void lowerAccumulate(AccumulateOp op);

  func::FuncOp kernel, entry;
  ScalarBuilder b;
  Type bytePointer;
  Value context, program, arena;
  SmallVector<Value, 3> grid, position;
  unsigned globals = 0;
};
} // namespace

Value EntryBuilder::read(Value base, size_t byteOffset, Type type) {
  Type stored = type.isInteger(1) ? b.getI8Type() : type;
  if (isa<FloatType>(type))
    stored = b.getIntegerType(type.getIntOrFloatBitWidth());
  Value value = tile::LoadOp::create(
      b, b.pointTo(b.advance(base, b.i64(int64_t(byteOffset))), stored));
  if (isa<FloatType>(type))
    return arith::BitcastOp::create(b, type, value);
  return stored == type ? value : b.resize(value, type);
}

/// The address of a new constant, as a pointer of `type`.
Value EntryBuilder::createData(StringRef bytes, Type type) {
  OpBuilder outside(entry);
  auto global = LLVM::GlobalOp::create(
      outside, b.getLoc(),
      LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
      /*isConstant=*/true, LLVM::Linkage::Private,
      (entry.getName() + ".data" + Twine(globals++)).str(),
      b.getStringAttr(bytes), /*alignment=*/8);
  return UnrealizedConversionCastOp::create(
             b, type, LLVM::AddressOfOp::create(b, global).getResult())
      .getResult(0);
}

Value EntryBuilder::createString(StringRef text) {
  return createData(text.str() + '\0', bytePointer);
}

void EntryBuilder::callRuntime(size_t hookOffset, ValueRange arguments) {
  Type opaque = LLVM::LLVMPointerType::get(b.getContext());
  SmallVector<Value> operands{read(context, hookOffset, bytePointer), context};
  llvm::append_range(operands, arguments);
  for (Value &operand : operands)
    if (isa<tile::PointerType>(operand.getType()))
      operand =
          UnrealizedConversionCastOp::create(b, opaque, operand).getResult(0);
  auto type = LLVM::LLVMFunctionType::get(
      LLVM::LLVMVoidType::get(b.getContext()),
      llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  LLVM::CallOp::create(b, type, operands);
}

static runtime::AddendType getAddendType(Type type) {
  using enum runtime::AddendType;
  if (type.isInteger())
    return type.isInteger(32) ? I32 : I64;
  if (type.isFloat(16))
    return type.isF16() ? F16 : BF16;
  return type.isF32() ? F32 : F64;
}

void EntryBuilder::lowerAccumulate(AccumulateOp op) {
  auto type = getAddendType(op.getValues().getType().getPointee());
  callRuntime(offsetof(KernelContext, accumulate),
              {op.getAddresses(), op.getValues(), b.i64(op.getRowsAttr()),
               op.getLength(), b.i64(op.getPitchAttr()),
               b.i64(llvm::to_underlying(type)), b.i64(op.getDeferrable())});
  entry->setAttr(accumulatesAttrName, b.getUnitAttr());
  op.erase();
}

void EntryBuilder::moveBodyIntoLoop() {
  Type i32 = b.getI32Type(), i64 = b.getI64Type();
  entry = func::FuncOp::create(
      b, (runtime::kernelSymbolPrefix + kernel.getName()).str(),
      b.getFunctionType({bytePointer, bytePointer, i64, i64}, i32));
  entry->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
  b.setInsertionPointToStart(entry.addEntryBlock());
  context = entry.getArgument(1);
  for (BlockArgument argument : kernel.getArguments())
    argument.replaceAllUsesWith(read(entry.getArgument(0),
                                     argument.getArgNumber() * sizeof(uint64_t),
                                     argument.getType()));
  arena = read(context, offsetof(KernelContext, scratch), bytePointer);
  for (size_t axis : llvm::seq(3))
    grid.push_back(read(
        context, offsetof(KernelContext, grid) + axis * sizeof(int32_t), i32));

  // Divide once, and then count like an odometer.
  SmallVector<Value> start;
  Value rest = entry.getArgument(2);
  for (Value size : grid) {
    start.push_back(b.resize(b.rem(rest, b.toI64(size)), i32));
    rest = b.div(rest, b.toI64(size));
  }
  b.loop(entry.getArgument(2), entry.getArgument(3), 1, start,
         [&](Value number, ValueRange ids) {
           program = number;
           position = ids;
           Block &body = kernel.front();
           b.getInsertionBlock()->getOperations().splice(
               b.getInsertionPoint(), body.getOperations(), body.begin(),
               std::prev(body.end()));
           ScalarBuilder::Values next;
           Value carry = b.boolean(true);
           for (auto [id, size] : llvm::zip_equal(ids, grid)) {
             Value stepped = b.select(carry, b.add(id, 1), id);
             carry = b.eq(stepped, size);
             next.push_back(b.select(carry, b.zero(i32), stepped));
           }
           return next;
         });
  func::ReturnOp::create(b, b.zero(i32));
  kernel.erase();
}

static std::string describeFailure(tile::AssertOp op) {
  auto position = op.getLoc()->findInstanceOf<FileLineColLoc>();
  if (!position)
    return op.getMessage().str();
  return llvm::formatv("{0}:{1}:{2}: {3}", position.getFilename().getValue(),
                       position.getLine(), position.getColumn(),
                       op.getMessage());
}

void EntryBuilder::lowerAssert(tile::AssertOp op) {
  Block *before = op->getBlock(), *after = before->splitBlock(op);
  b.setLoc(op.getLoc());
  Block *failure = b.createBlock(&entry.getBody(), entry.getBody().end());
  callRuntime(offsetof(KernelContext, fail),
              {program, createString(describeFailure(op))});
  func::ReturnOp::create(b, b.constant(b.getI32Type(), 1));
  b.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(b, op.getCondition(), after, failure);
  op.erase();
}

static std::string getBytes(DenseElementsAttr elements) {
  // A splat holds only one of its elements.
  int64_t copies = elements.isSplat() ? elements.size() : 1;
  std::string bytes;
  while (copies-- > 0)
    llvm::append_range(bytes, elements.getRawData());
  return bytes;
}

LogicalResult EntryBuilder::build() {
  if (!llvm::hasSingleElement(kernel.getBody()) ||
      kernel.getNumResults() != 0 ||
      !llvm::all_of(kernel.getArgumentTypes(), tile::isElementType))
    return kernel.emitError("a kernel is one block that takes scalars and "
                            "returns nothing");
  moveBodyIntoLoop();
  entry.walk([&](Operation *op) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    auto replace = [&](ValueRange values) {
      op->replaceAllUsesWith(values);
      op->erase();
    };
    TypeSwitch<Operation *>(op)
        .Case([&](tile::ProgramIdOp id) { replace(position[id.getAxis()]); })
        .Case([&](tile::NumProgramsOp size) { replace(grid[size.getAxis()]); })
        .Case([&](ArenaOp place) {
          replace(b.pointTo(b.advance(arena, b.i64(place.getOffsetAttr())),
                            place.getType().getPointee()));
        })
        .Case([&](TableOp table) {
          replace(createData(getBytes(table.getValue()), table.getType()));
        })
        .Case([&](AccumulateOp sum) { lowerAccumulate(sum); })
        .Case([&](PrintOp print) {
          callRuntime(
              offsetof(KernelContext, print),
              {program, createString(print.getFormat()), print.getData()});
          replace({});
        });
  });

  RewritePatternSet patterns(b.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  ConversionTarget target(*b.getContext());
  target.addIllegalDialect<scf::SCFDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(applyPartialConversion(entry, target, std::move(patterns),
                                    {.allowPatternRollback = false})))
    return failure();
  for (tile::AssertOp op : llvm::to_vector(entry.getOps<tile::AssertOp>()))
    lowerAssert(op);
  return success();
}

namespace {
struct CreateEntriesPass : cpu::impl::CreateEntriesPassBase<CreateEntriesPass> {
  void runOnOperation() override {
    for (func::FuncOp kernel :
         llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!kernel.isDeclaration() && failed(EntryBuilder(kernel).build()))
        return signalPassFailure();
  }
};
} // namespace
