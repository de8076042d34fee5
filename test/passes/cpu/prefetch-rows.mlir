// RUN: kernel-opt %s --tilewright-cpu-prefetch-rows | FileCheck %s

!ptr = !tile.ptr<f32>

// CHECK-LABEL: func @short_rows
// CHECK: scf.for {{.*}} iter_args(%[[PREVIOUS:.*]] = %{{.*}}) -> (i64)
// CHECK:   %[[ADDRESS:.*]] = tile.ptr_cast
// CHECK:   arith.subi %[[ADDRESS]], %[[PREVIOUS]]
// CHECK:   scf.for
// CHECK-COUNT-2: tile_cpu.prefetch
// CHECK-NEXT: }
// CHECK:   tile.block_load
// CHECK:   scf.yield %[[ADDRESS]]
func.func @short_rows(%p: !ptr, %m: i64, %n: i64) {
  scf.for %i = %m to %n step %m : i64 {
    %at = tile.addptr %p, %i : !ptr, i64
    %x = tile.block_load %at strides [%n, 1] from [0, 0] to [8, 32] : tensor<8x32xf32>
    tile.print "", %x : tensor<8x32xf32>
  }
  return
}

// CHECK-LABEL: func @long_rows_fixed_rows_and_buffers_are_left
// CHECK-NOT: tile_cpu.prefetch
func.func @long_rows_fixed_rows_and_buffers_are_left(%p: !ptr, %m: i64, %n: i64) {
  scf.for %i = %m to %n step %m : i64 {
    %at = tile.addptr %p, %i : !ptr, i64
    %buffer = tile_cpu.alloc 4096 : !ptr
    %x = tile.block_load %at strides [%n, 1] from [0, 0] to [8, 128] : tensor<8x128xf32>
    %y = tile.block_load %p strides [%n, 1] from [0, 0] to [8, 32] : tensor<8x32xf32>
    %z = tile.block_load %buffer strides [64, 1] from [0, 0] to [8, 32] : tensor<8x32xf32>
  }
  return
}
