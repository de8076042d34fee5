// RUN: kernel-opt %s --tilewright-guard-integers | FileCheck %s

// CHECK-LABEL: func @division
// CHECK: arith.addi %arg1
// CHECK-NOT: %arg0
// CHECK: %[[SAFE:.*]] = arith.select
// CHECK: %[[QUOTIENT:.*]] = arith.divsi %arg0, %[[SAFE]]
// CHECK: arith.muli %[[QUOTIENT]]
func.func @division(%n: i32, %d: i32) -> i32 {
  %q = arith.divsi %n, %d : i32
  return %q : i32
}

// CHECK-LABEL: func @shifts
// CHECK: %[[MOST:.*]] = arith.minui %arg1
// CHECK: arith.shrsi %arg0, %[[MOST]]
// CHECK: %[[FITS:.*]] = arith.cmpi ult, %arg1
// CHECK: arith.select %[[FITS]]
func.func @shifts(%x: i32, %by: i32) -> i32 {
  %right = arith.shrsi %x, %by : i32
  %left = arith.shli %right, %by : i32
  return %left : i32
}

// CHECK-LABEL: func @conversion
// CHECK: %[[MAYBE:.*]] = arith.fptosi
// CHECK: llvm.freeze %[[MAYBE]]
func.func @conversion(%x: vector<4xf32>) -> vector<4xi8> {
  %i = arith.fptosi %x : vector<4xf32> to vector<4xi8>
  return %i : vector<4xi8>
}

// CHECK-LABEL: func @safe_constants
// CHECK-NOT: arith.select
func.func @safe_constants(%x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %q = arith.divsi %x, %three : i32
  %r = arith.shli %q, %three : i32
  return %r : i32
}
