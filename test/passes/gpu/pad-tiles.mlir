// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tilewright-gpu-pad-tiles | FileCheck %s

// CHECK-LABEL: @masks_accesses_and_fills_sums
// CHECK: %[[VALID:.*]] = arith.cmpi slt
// CHECK: tile.load %{{.*}} mask %[[VALID]] : tensor<8x!tile.ptr<f32>>
// CHECK: %[[ZERO:.*]] = arith.constant dense<-0.000000e+00>
// CHECK: %[[FILLED:.*]] = arith.select %{{.*}}, %{{.*}}, %[[ZERO]]
// CHECK: tile.reduce %[[FILLED]]
func.func @masks_accesses_and_fills_sums(%p: !tile.ptr<f32>) {
  %ps = tile.splat %p : tensor<5x!tile.ptr<f32>>
  %t = tile.load %ps : tensor<5x!tile.ptr<f32>>
  %s = tile.reduce %t axis 0 : tensor<5xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  return
}

// CHECK-LABEL: @passes_over_padding_in_a_region
// CHECK: tile.scan %{{.*}}, %{{.*}} axis 0 reverse : tensor<4xi32>, tensor<4xi1>
// CHECK: scf.if
// CHECK-NEXT: arith.subi
func.func @passes_over_padding_in_a_region() {
  %t = tile.iota : tensor<3xi32>
  %s = tile.scan %t axis 0 reverse : tensor<3xi32> -> tensor<3xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.subi %a, %b : i32
    tile.yield %c : i32
  }
  return
}

// CHECK-LABEL: @gathers_only_what_moves_no_bits
// CHECK: tile.reshape %{{.*}} : tensor<8xi32> -> tensor<4x2xi32>
// CHECK-NEXT: tile.slice
// CHECK: tile.gather
// CHECK: tile.print {{.*}}tile_gpu.unpadded = array<i64: 2, 3>
func.func @gathers_only_what_moves_no_bits() {
  %t = tile.iota : tensor<6xi32>
  %pairs = tile.reshape %t : tensor<6xi32> -> tensor<3x2xi32>
  %odd = tile.slice %pairs from [0, 1] by [1, 1] : tensor<3x2xi32> -> tensor<3x1xi32>
  %triples = tile.reshape %t : tensor<6xi32> -> tensor<2x3xi32>
  tile.print "", %triples : tensor<2x3xi32>
  return
}

// -----

func.func @too_large() {
  // expected-error @below {{padded to powers of two, and then has too many elements}}
  %t = arith.constant dense<0> : tensor<4097x2049xi32>
  return
}
