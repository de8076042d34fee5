// RUN: kernel-opt %s --tilewright-hoist-divisors | FileCheck %s

// CHECK-LABEL: func @one_reciprocal_for_both_loops
// CHECK-COUNT-1: arith.divui
// CHECK-NOT: arith.divui
// CHECK: scf.for
// CHECK-NOT: arith.{{div|rem}}si
// CHECK-COUNT-2: arith.mulsi_extended
// CHECK: arith.divsi %{{.*}}, %[[CHANGING:.*]] :
func.func @one_reciprocal_for_both_loops(%n: i32, %d: i32) -> i32 {
  %r = scf.for %i = %n to %n step %n iter_args(%outer = %n) -> i32 : i32 {
    %s = scf.for %j = %n to %n step %n iter_args(%x = %outer) -> i32 : i32 {
      %quotient = arith.divsi %x, %d : i32
      %remainder = arith.remsi %quotient, %d : i32
      %next = arith.divsi %remainder, %j : i32
      scf.yield %next : i32
    }
    scf.yield %s : i32
  }
  return %r : i32
}

// CHECK-LABEL: func @a_wide_divisor_stays
// CHECK: arith.divsi
func.func @a_wide_divisor_stays(%n: i64, %d: i64) -> i64 {
  %r = scf.for %i = %n to %n step %n iter_args(%x = %n) -> i64 : i64 {
    %next = arith.divsi %x, %d : i64
    scf.yield %next : i64
  }
  return %r : i64
}
