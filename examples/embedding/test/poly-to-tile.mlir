// RUN: %poly-opt %s --pass-pipeline='builtin.module(poly-to-tile{tile-size=8})' | FileCheck %s

// CHECK-LABEL: @line
// CHECK: scf.for
// CHECK:   %[[X:.*]] = tile.load {{.*}} : tensor<8x!tile.ptr<f32>>
// CHECK:   %[[PRODUCT:.*]] = arith.mulf %{{.*}}, %[[X]]
// CHECK:   %[[SUM:.*]] = arith.addf %[[PRODUCT]]
// CHECK:   tile.store %{{.*}}, %[[SUM]] mask
func.func @line(%x: !tile.ptr<f32>, %y: !tile.ptr<f32>, %n: i32) {
  poly.map [2.0, 1.0] %x to %y count %n : !tile.ptr<f32>
  return
}
