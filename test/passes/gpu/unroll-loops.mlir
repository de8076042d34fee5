// RUN: kernel-opt %s %sm_80 --tilewright-gpu-unroll-loops | FileCheck %s

// CHECK-LABEL: @only_the_short_one
// CHECK-COUNT-3: tile.print "short"
// CHECK: scf.for
// CHECK-NEXT: tile.print "long"
func.func @only_the_short_one() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c9 = arith.constant 9 : i32
  scf.for %i = %c0 to %c3 step %c1 : i32 {
    tile.print "short", %i : i32
  }
  scf.for %i = %c0 to %c9 step %c1 : i32 {
    tile.print "long", %i : i32
  }
  return
}
