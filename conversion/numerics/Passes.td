//===- Passes.td - Passes that give arithmetic its CPU form -*- tablegen -*-===//

#ifndef TILEWRIGHT_CONVERSION_NUMERICS_PASSES_TD
#define TILEWRIGHT_CONVERSION_NUMERICS_PASSES_TD

include "mlir/Pass/PassBase.td"

class NumericsPass<string name> : Pass<"tilewright-" # name, "mlir::ModuleOp"> {
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::LLVM::LLVMDialect",
    "mlir::func::FuncDialect", "mlir::math::MathDialect",
    "mlir::scf::SCFDialect", "mlir::vector::VectorDialect"
  ];
}

def WidenNarrowFloats : NumericsPass<"widen-narrow-floats"> {
  let summary = "Computes on floats of 8 and 16 bits in f32";
  let description = [{
    Each operation extends its operands, computes in `f32` and rounds once.
    Afterwards narrow floats are only moved and converted.
  }];
}

def ExpandFloatCasts : NumericsPass<"expand-float-casts"> {
  let summary = "Converts narrow floats without calling a run-time library";
  let description = [{
    Conversions to and from narrow floats, and those that round toward zero,
    become machine instructions or integer arithmetic. Each rounds once. The
    8-bit types saturate: every value beyond their range, infinity included,
    becomes their largest. Rounding up or down is an error.
  }];
}

def MoveNarrowFloatsAsBits : NumericsPass<"move-narrow-floats-as-bits"> {
  let summary = "Loads, stores, selects and carries narrow floats as integers";
  let description = [{
    LLVM may move a narrow float by way of `f32`, with a library call for each
    lane. Ops that are not known to move bits keep their types.
  }];
}

def ExpandDivision : NumericsPass<"expand-division"> {
  let summary = "Divides integer vectors in floating point";
  let description = [{
    Few CPUs divide integer vectors. The expansion is exact, and takes the
    reciprocal of a broadcast divisor as a scalar, which a loop can hoist.
    Constant divisors are left to LLVM. A zero divisor gives some value, and the
    least integer over -1 wraps.
  }];
}

def HoistDivisors : NumericsPass<"hoist-divisors"> {
  let summary = "Multiplies where a loop divides by a scalar that it does not change";
  let description = [{
    A GPU has no instruction that divides integers. One long division before the
    loop finds a reciprocal, and each quotient in it then takes a product and a
    shift. The divisor must have 32 bits, or be extended from 32. Constant ones
    are left to LLVM, and so are loops whose annotation forbids hoisting.
  }];
}

def GuardIntegers : NumericsPass<"guard-integers"> {
  let summary = "Makes integer arithmetic free of traps and poison";
  let description = [{
    A division that would trap divides by one, an oversized shift shifts every
    bit out, and a float that does not fit its integer gives some value.
    Arithmetic on `index` is the compiler's own, and is left alone. Each function
    gets `tilewright.guards_integers`, without which it is not lowered to LLVM.
  }];
}

def InlineMath : NumericsPass<"inline-math"> {
  let summary = "Expands the common f32 functions into vector arithmetic";
  let description = [{
    Covers `exp`, `exp2`, `expm1`, `log`, `log2`, `log1p`, `powf`, `erf`,
    `tanh`, `sin` and `cos`, within the bounds of docs/numerics.md, and picks
    instructions for maxima and minima. Very large angles still reach
    `math.sin` and `math.cos`, behind a branch.
  }];
}

def CallMathLibrary : NumericsPass<"call-math-library"> {
  let summary = "Calls the C library for the functions that remain";
  let description = [{
    On x86-64, vectors go to glibc's libmvec a register at a time, if it has the
    function. Otherwise a loop calls libm for each lane. If the target has the
    feature `nvptx` or `amdgcn`, the library is that GPU's.
  }];
}

#endif // TILEWRIGHT_CONVERSION_NUMERICS_PASSES_TD
