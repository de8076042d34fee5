// RUN: kernel-opt %s %sm_80 --tilewright-gpu-allocate-shared --tilewright-gpu-insert-barriers \
// RUN:   --tilewright-gpu-tiles-to-threads | FileCheck %s

#threads = #tile_gpu.layout<register = [[1], [2], [512]], lane = [[4], [8], [16], [32], [64]], warp = [[128], [256]]>
!tile = tensor<1024xi32, #threads>
!pointers = tensor<1024x!tile.ptr<i32>, #threads>

// CHECK-LABEL: @reduction
// CHECK: "llvm.nvvm.redux.sync.add"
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

// Each of a thread's two runs is scanned along five lane bits, then across warps.
// CHECK-LABEL: @scan
// CHECK-COUNT-10: nvvm.shfl.sync idx
// CHECK: nvvm.barrier0
// CHECK-NOT: nvvm.barrier0
func.func @scan(%p: !tile.ptr<i32> {tile.divisibility = 16 : i32}) {
  %i = tile.iota : !tile
  %p0 = tile.splat %p : !pointers
  %ps = tile.addptr %p0, %i : !pointers, !tile
  %s = tile.scan %i axis 0 : !tile -> !tile {
  ^bb0(%x: i32, %y: i32):
    %z = arith.addi %x, %y : i32
    tile.yield %z : i32
  }
  tile.store %ps, %s : !pointers
  return
}
