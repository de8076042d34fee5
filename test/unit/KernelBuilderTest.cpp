//===- KernelBuilderTest.cpp - The builder, as an embedder uses it --------===//

#include "tilewright/dialects/tile/builder/KernelBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <gtest/gtest.h>

using namespace tilewright::tile;
using llvm::cantFail;

namespace {
class KernelBuilderTest : public testing::Test {
protected:
  /// The kernel's only op of that kind.
  template <typename OpT>
  OpT finishAndFind() {
    module = cantFail(builder.finish());
    llvm::SmallVector<OpT> found;
    module->walk([&](OpT op) { found.push_back(op); });
    EXPECT_EQ(found.size(), 1U);
    return found.empty() ? OpT() : found.front();
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  KernelBuilder builder{context, "kernel"};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};
} // namespace

TEST(DTypeTest, SignaturesRoundTrip) {
  for (const char *text : {"i1", "u64", "fp8e4b15", "*bf16", "*k*i8", "**ki8"})
    EXPECT_EQ(cantFail(DType::parse(text)).getSignature(), text);
  EXPECT_EQ(llvm::toString(DType::parse("*f32").takeError()),
            "'f32' is not an element type");
  EXPECT_EQ(llvm::toString(DType::parse("*********i8").takeError()),
            "pointers nest at most 8 deep");
}

TEST_F(KernelBuilderTest, ALiteralAdoptsTheTypeOfATile) {
  Tensor x = builder.addParameter("x", DType(DType::F16).getPointer());
  Tensor pointers = cantFail(
      builder.binary(BinaryOp::Add, x, cantFail(builder.arange(0, 128))));
  Tensor twice = cantFail(
      builder.binary(BinaryOp::Mul, cantFail(builder.load(pointers)), 2));
  cantFail(builder.store(pointers, twice));
  EXPECT_EQ(twice.dtype, DType::F16);
  EXPECT_EQ(twice.getShape(), Shape(128));
  EXPECT_EQ(finishAndFind<StoreOp>().getValue(), twice.value);
}

TEST_F(KernelBuilderTest, AnErrorLeavesTheBuilderUsable) {
  Tensor byte = builder.addParameter("byte", DType::U8);
  EXPECT_EQ(llvm::toString(builder.load(byte).takeError()),
            "expected a pointer, but found uint8");
  EXPECT_FALSE(
      llvm::toString(builder.math("math.ctpop", {byte, byte}).takeError())
          .empty());
  builder.print("byte: ", byte);
  EXPECT_TRUE(finishAndFind<PrintOp>().getIsUnsigned());
}

TEST_F(KernelBuilderTest, ALoopCarriesOnlyWhatItChanges) {
  Tensor n = builder.addParameter("n", DType::I32);
  CountedLoop loop = cantFail(builder.beginFor(0, n, 1, {n, n}));
  mlir::Block *outer = builder.getBlock();
  builder.setBlock(loop.body.block);
  Tensor sum = cantFail(
      builder.binary(BinaryOp::Add, loop.body.arguments[1], loop.variable));
  builder.setBlock(outer);
  Tensors results =
      cantFail(builder.endFor(loop, {loop.body.arguments[0], sum}));

  auto op = finishAndFind<mlir::scf::ForOp>();
  ASSERT_EQ(op.getNumResults(), 1U);
  EXPECT_EQ(op.getUpperBound(), n.value);
  EXPECT_EQ(results[0].value, n.value);
  EXPECT_EQ(results[1].value, op.getResult(0));
}

TEST_F(KernelBuilderTest, UnfinishedBodiesAreNotPartOfTheKernel) {
  Tensor n = builder.addParameter("n", DType::I32);
  builder.print("kept", {});
  builder.setBlock(builder.createBody().block);
  builder.print("dropped", n);
  EXPECT_EQ(finishAndFind<PrintOp>().getPrefix(), "kept");
}
