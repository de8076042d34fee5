// RUN: kernel-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: tile.libm hypot(%arg0, %arg1) : tensor<4xf32>
func.func @round_trip(%x: tensor<4xf32>, %y: tensor<4xf32>) {
  %r = tile.libm hypot(%x, %y) : tensor<4xf32>
  return
}

// -----

func.func @libm_c1(%x: f32) {
  // expected-error @below {{expected 2 operands for hypot, but found 1}}
  %r = tile.libm hypot(%x) : f32
  return
}
