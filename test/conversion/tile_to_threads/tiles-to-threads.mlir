// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tilewright-gpu-allocate-shared \
// RUN:   --tilewright-gpu-tiles-to-threads | FileCheck %s

#threads = #tile_gpu.layout<register = [1, 2, 512], lane = [4, 8, 16, 32, 64], warp = [128, 256]>
!tile = tensor<1024xi32, #threads>
!pointers = tensor<1024x!tile.ptr<i32>, #threads>
!buffer = !tile_gpu.buffer<1 x tensor<1024xi32,
    #tile_gpu.layout<offset = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]>>>

// One address serves both vectors, and only two of the eight masks exist.
// CHECK-LABEL: func.func @vectors(%{{.*}}: !llvm.ptr<1>, %{{.*}}: i32)
// CHECK: %[[ADDRESS:.*]] = llvm.getelementptr
// CHECK: arith.cmpi
// CHECK-NOT: arith.cmpi
// CHECK: llvm.inline_asm {{.*}}ld.global.v4.b32 {{.*}} + 0];{{.*}}%[[ADDRESS]]
// CHECK: arith.cmpi
// CHECK-NOT: arith.cmpi
// CHECK: llvm.inline_asm {{.*}}ld.global.v4.b32 {{.*}} + 2048];{{.*}}%[[ADDRESS]]
func.func @vectors(%p: !tile.ptr<i32> {tile.divisibility = 16 : i32}, %n: i32 {tile.divisibility = 16 : i32}) {
  %i = tile.iota : !tile
  %p0 = tile.splat %p : !pointers
  %ps = tile.addptr %p0, %i : !pointers, !tile
  %ns = tile.splat %n : !tile
  %m = arith.cmpi slt, %i, %ns : !tile
  %t = tile.load %ps mask %m : !pointers
  return
}

// CHECK-LABEL: @remainder
// CHECK: arith.cmpi sge
// CHECK: scf.if
// CHECK-COUNT-2: llvm.store {{.*}} : vector<4xi32>
// CHECK: else
// CHECK-COUNT-8: llvm.store {{.*}} : i32
func.func @remainder(%p: !tile.ptr<i32> {tile.divisibility = 16 : i32}, %n: i32 {tile.divisibility = 16 : i32}) {
  %i = tile.iota : !tile
  %ns = tile.splat %n : !tile
  %shifted = arith.subi %i, %ns : !tile
  %wrapped = arith.remsi %shifted, %ns : !tile
  %p0 = tile.splat %p : !pointers
  %ps = tile.addptr %p0, %wrapped : !pointers, !tile
  tile.store %ps, %i : !pointers
  return
}

// CHECK-LABEL: @reduction
// CHECK-COUNT-5: nvvm.shfl.sync bfly
// CHECK: llvm.store {{.*}} !llvm.ptr<3>
// CHECK-NEXT: nvvm.barrier0
// CHECK: llvm.load {{.*}} !llvm.ptr<3> -> vector<4xi32>
// CHECK-NOT: nvvm.barrier0
func.func @reduction(%p: !tile.ptr<i32>) {
  %i = tile.iota : !tile
  %s = tile.reduce %i axis 0 : !tile -> i32 {
  ^bb0(%x: i32, %y: i32):
    %z = arith.addi %x, %y : i32
    tile.yield %z : i32
  }
  tile.store %p, %s : !tile.ptr<i32>
  return
}

// -----

func.func @bad_constraints(%x: i32) {
  // expected-error @below {{constraints for 1 results and 1 operands}}
  %r = tile.inline_asm "mov.b32 $0, $1;", "=r" pack 1 (%x) : (i32) -> i32
  return
}

// -----

func.func @unit_that_the_gpu_lacks(%p: !tile.ptr<f32>, %n: i64) {
  // expected-error @below {{cannot be lowered for this GPU}}
  %map = tile_gpu.tensor_map %p sizes [%n] strides [%n] box [8] : !tile.ptr<f32>
  return
}
