// RUN: kernel-opt %s %sm_80 --tilewright-gpu-narrow-loops --canonicalize | FileCheck %s

// CHECK-LABEL: @from_zero
// CHECK: %[[STEPS:.*]] = arith.divui
// CHECK: scf.for %[[I:.*]] = %c0_i32 to %[[STEPS]] step %c1_i32 : i32
// CHECK-NEXT: %[[AT:.*]] = arith.muli %[[I]], %c64_i32
// CHECK-NEXT: tile.print "", %[[AT]]
func.func @from_zero(%n: i32) {
  %c0 = arith.constant 0 : i64
  %c64 = arith.constant 64 : i64
  %end = arith.extsi %n : i32 to i64
  scf.for %i = %c0 to %end step %c64 : i64 {
    %at = arith.trunci %i : i64 to i32
    tile.print "", %at : i32
  }
  return
}

// CHECK-LABEL: @a_wide_bound_stays
// CHECK: scf.for {{.*}} step %c64_i64 : i64
func.func @a_wide_bound_stays(%n: i64) {
  %c0 = arith.constant 0 : i64
  %c64 = arith.constant 64 : i64
  scf.for %i = %c0 to %n step %c64 : i64 {
    tile.print "", %i : i64
  }
  return
}
