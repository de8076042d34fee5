//===- ThreadsToLLVM.cpp - A thread's code to the LLVM dialect ------------===//

#include "tilewright/conversion/tile_to_threads/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

namespace tilewright::gpu {

#define GEN_PASS_DEF_THREADSTOLLVMPASS
#include "tilewright/conversion/tile_to_threads/Passes.h.inc"

namespace {
struct ThreadsToLLVMPass : impl::ThreadsToLLVMPassBase<ThreadsToLLVMPass> {
  void runOnOperation() final {
    LLVMTypeConverter types(&getContext());
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    populateFuncToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);

    ConversionTarget target(getContext());
    target.addLegalOp<ModuleOp, UnrealizedConversionCastOp>();
    target.addLegalDialect("llvm", "nvvm", "rocdl");
    if (failed(applyFullConversion(
            getOperation(), target, std::move(patterns),
            {.allowPatternRollback = false,
             .foldingMode = DialectConversionFoldingMode::AfterPatterns})))
      return signalPassFailure();
  }
};
} // namespace

} // namespace tilewright::gpu
