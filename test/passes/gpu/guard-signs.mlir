// RUN: kernel-opt %s %sm_80 --tilewright-gpu-guard-signs | FileCheck %s

!tile = tensor<256xi32>

// CHECK-LABEL: @runs_have_one_quotient
// CHECK: %[[HOLDS:.*]] = arith.cmpi ule, %{{.*}}, %c2147483392_i32
// CHECK: tile.guard %[[HOLDS]] nearly_always
// CHECK: %[[CLEARED:.*]] = arith.andi
// CHECK: arith.divsi %[[CLEARED]]
// CHECK: } else {
// CHECK-NOT: arith.andi
// CHECK: arith.divsi
func.func @runs_have_one_quotient(%first: i32 {tile.divisibility = 16 : i32}) {
  %start = tile.splat %first : !tile
  %iota = tile.iota : !tile
  %i = arith.addi %start, %iota : !tile
  %size = arith.constant dense<48> : !tile
  %row = arith.divsi %i, %size : !tile
  tile.print "", %row : !tile
  return
}

// CHECK-LABEL: @an_odd_divisor_gains_nothing
// CHECK-NOT: tile.guard
func.func @an_odd_divisor_gains_nothing(%first: i32) {
  %start = tile.splat %first : !tile
  %iota = tile.iota : !tile
  %i = arith.addi %start, %iota : !tile
  %size = arith.constant dense<49> : !tile
  %row = arith.divsi %i, %size : !tile
  tile.print "", %row : !tile
  return
}
