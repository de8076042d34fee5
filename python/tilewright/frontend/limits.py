"""Bounds on what a kernel may ask of the compiler. Each lies far above real use."""

# Iterations of `static_range` loops and calls of jit functions, all told.
MAX_UNROLLED = 1 << 16
# Jit functions calling one another, or themselves.
MAX_CALL_DEPTH = 64
# Run-time branches and loops within one another. What follows an early return lies in a branch.
MAX_NESTING = 128
