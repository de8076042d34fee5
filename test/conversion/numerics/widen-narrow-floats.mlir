// RUN: kernel-opt %s --tilewright-widen-narrow-floats | FileCheck %s

// CHECK-LABEL: func @rounds_once
// CHECK: %[[A:.*]] = arith.extf %arg0 : vector<8xbf16> to vector<8xf32>
// CHECK: %[[B:.*]] = arith.extf %arg1
// CHECK: %[[SUM:.*]] = arith.addf %[[A]], %[[B]] : vector<8xf32>
// CHECK: arith.truncf %[[SUM]] : vector<8xf32> to vector<8xbf16>
func.func @rounds_once(%a: vector<8xbf16>, %b: vector<8xbf16>) -> vector<8xbf16> {
  %sum = arith.addf %a, %b : vector<8xbf16>
  return %sum : vector<8xbf16>
}

// CHECK-LABEL: func @compares
// CHECK: %[[LESS:.*]] = arith.cmpf olt, %{{.*}} : f32
// CHECK-NEXT: arith.select %[[LESS]], %arg0, %arg1 : f8E5M2
func.func @compares(%a: f8E5M2, %b: f8E5M2) -> f8E5M2 {
  %less = arith.cmpf olt, %a, %b : f8E5M2
  %least = arith.select %less, %a, %b : f8E5M2
  return %least : f8E5M2
}

// CHECK-LABEL: func @negation_flips_a_bit
// CHECK-NOT: arith.extf
// CHECK: arith.xori
func.func @negation_flips_a_bit(%a: f16) -> f16 {
  %minus = arith.negf %a : f16
  return %minus : f16
}
