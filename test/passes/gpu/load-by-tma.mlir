// RUN: kernel-opt %s %sm_90 --tilewright-gpu-load-by-tma | FileCheck %s
// RUN: kernel-opt %s %sm_80 --tilewright-gpu-load-by-tma | not grep tma_load

!large = tensor<64x64xf32>
!small = tensor<8x8xf32>

// CHECK-LABEL: @together_until_a_write
// CHECK: tile_gpu.mbarrier_init %{{.*}} copies 2
// CHECK: scf.if
// CHECK-COUNT-2: tile_gpu.tma_load %
// CHECK: else
// CHECK-COUNT-2: tile_gpu.tma_load slow
// CHECK: tile_gpu.mbarrier_wait
// CHECK: math.exp
// CHECK: tile.descriptor_store
// CHECK: tile_gpu.mbarrier_init %{{.*}} copies 1
// CHECK: tile.descriptor_load {{.*}}<tensor<8x8xf32>>
func.func @together_until_a_write(%p: !tile.ptr<f32>, %n: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %d = tile.make_descriptor %p sizes [%n, %n] strides [%n, %c1] : !tile.descriptor<!large>
  %x = tile.descriptor_load %d[%c0, %c0] : !tile.descriptor<!large>
  %e = math.exp %x : !large
  %row = arith.addi %n, %c1 : i64
  %y = tile.descriptor_load %d[%row, %c0] : !tile.descriptor<!large>
  %sum = arith.addf %e, %y : !large
  tile.descriptor_store %d[%c0, %c0], %sum : !tile.descriptor<!large>
  %z = tile.descriptor_load %d[%c1, %c0] : !tile.descriptor<!large>
  tile.print "", %z : !large
  %few = tile.make_descriptor %p sizes [%n, %n] strides [%n, %c1] : !tile.descriptor<!small>
  %w = tile.descriptor_load %few[%c0, %c0] : !tile.descriptor<!small>
  tile.print "", %w : !small
  return
}
