// RUN: kernel-opt %s %sm_80 --tilewright-gpu-group-terms | FileCheck %s

!offsets = tensor<8x8xi32>
!mask = tensor<8x8xi1>
!pointers = tensor<8x8x!tile.ptr<f32>>

// CHECK-LABEL: @rows_columns_rows
// CHECK-DAG: %[[ROWS:.*]] = tile.broadcast {{.*}} : tensor<8x1xi32>
// CHECK-DAG: %[[COLUMNS:.*]] = tile.broadcast {{.*}} : tensor<1x8xi32>
// CHECK: %[[SUM:.*]] = arith.addi {{.*}} : tensor<8x8xi64>
// CHECK: %[[PART:.*]] = tile.addptr %{{.*}}, %[[SUM]]
// CHECK: tile.addptr %[[PART]], %[[COLUMNS]]
// CHECK: %[[LOW:.*]] = arith.cmpi sgt, %[[ROWS]]
// CHECK: %[[HIGH:.*]] = arith.cmpi ne, %[[ROWS]]
// CHECK: arith.andi %[[LOW]], %[[HIGH]]
func.func @rows_columns_rows(%p: !tile.ptr<f32>, %n: i32) {
  %i = tile.iota : tensor<8xi32>
  %down = tile.reshape %i : tensor<8xi32> -> tensor<8x1xi32>
  %across = tile.reshape %i : tensor<8xi32> -> tensor<1x8xi32>
  %rows = tile.broadcast %down : tensor<8x1xi32> -> !offsets
  %columns = tile.broadcast %across : tensor<1x8xi32> -> !offsets
  %base = tile.splat %p : !pointers
  %first = tile.addptr %base, %rows : !pointers, !offsets
  %second = tile.addptr %first, %columns : !pointers, !offsets
  %third = tile.addptr %second, %rows : !pointers, !offsets
  %limit = tile.splat %n : !offsets
  %low = arith.cmpi sgt, %rows, %limit : !offsets
  %inside = arith.cmpi slt, %columns, %limit : !offsets
  %high = arith.cmpi ne, %rows, %limit : !offsets
  %some = arith.andi %low, %inside : !mask
  %all = arith.andi %some, %high : !mask
  %x = tile.load %third mask %all : !pointers
  tile.print "", %x : tensor<8x8xf32>
  return
}
