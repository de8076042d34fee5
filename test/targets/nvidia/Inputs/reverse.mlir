// After the last MLIR stage: y = sin(x reversed), by way of shared memory.
module attributes {tilewright.manifest = {
    kernel = "reverse", parameters = ["x: *f32", "y: *f32"],
    target = "TARGET", options = [], stage = "llvm"}} {
  llvm.mlir.global external @shared() {addr_space = 3 : i32, alignment = 16} : !llvm.array<0 x i8>
  llvm.func @__nv_sinf(f32) -> f32
  llvm.func @reverse(%x: !llvm.ptr<1>, %y: !llvm.ptr<1>)
      attributes {tilewright.scratch_bytes = 512} {
    %last = llvm.mlir.constant(127 : i32) : i32
    %shared = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %mirror = llvm.sub %last, %thread : i32
    %in = llvm.getelementptr %x[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
    %value = llvm.load %in : !llvm.ptr<1> -> f32 loc("user.py":101:5)
    %own = llvm.getelementptr %shared[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, f32
    llvm.store %value, %own : f32, !llvm.ptr<3>
    nvvm.barrier0
    %other = llvm.getelementptr %shared[%mirror] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, f32
    %moved = llvm.load %other : !llvm.ptr<3> -> f32
    %sine = llvm.call @__nv_sinf(%moved) : (f32) -> f32
    %out = llvm.getelementptr %y[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
    llvm.store %sine, %out : f32, !llvm.ptr<1>
        loc(callsite("/site/tilewright/language/math.py":3:1 at "user.py":102:5))
    llvm.return
  }
}
