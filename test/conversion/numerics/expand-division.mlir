// RUN: kernel-opt %s --tilewright-expand-division | FileCheck %s

// CHECK-LABEL: func @uniform
// CHECK: %[[RECIPROCAL:.*]] = arith.divf %{{.*}} : f64
// CHECK: vector.broadcast %[[RECIPROCAL]]
// CHECK-NOT: arith.remsi
func.func @uniform(%n: vector<8xi32>, %d: i32) -> vector<8xi32> {
  %all = vector.broadcast %d : i32 to vector<8xi32>
  %r = arith.remsi %n, %all : vector<8xi32>
  return %r : vector<8xi32>
}

// CHECK-LABEL: func @bytes
// CHECK: arith.divf %{{.*}} : vector<8xf32>
func.func @bytes(%n: vector<8xi8>, %d: vector<8xi8>) -> vector<8xi8> {
  %q = arith.divui %n, %d : vector<8xi8>
  return %q : vector<8xi8>
}

// CHECK-LABEL: func @long_takes_two_estimates
// CHECK-COUNT-2: arith.fptoui
// CHECK: arith.cmpi uge
func.func @long_takes_two_estimates(%n: vector<8xi64>, %d: vector<8xi64>) -> vector<8xi64> {
  %q = arith.divsi %n, %d : vector<8xi64>
  return %q : vector<8xi64>
}

// CHECK-LABEL: func @constant
// CHECK: arith.divsi
func.func @constant(%n: vector<8xi32>) -> vector<8xi32> {
  %d = arith.constant dense<7> : vector<8xi32>
  %q = arith.divsi %n, %d : vector<8xi32>
  return %q : vector<8xi32>
}
