// RUN: kernel-opt %s %sm_80 --tilewright-gpu-simplify-reductions | FileCheck %s

// CHECK-LABEL: @two_axes_at_once
// CHECK: tile.reshape {{.*}} -> tensor<512xf32>
// CHECK: tile.reduce
// CHECK-NOT: tile.reduce
func.func @two_axes_at_once(%x: f32) {
  %tile = tile.splat %x : tensor<8x64xf32>
  %row = tile.reduce %tile axis 0 : tensor<8x64xf32> -> tensor<64xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %all = tile.reduce %row axis 0 : tensor<64xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.print "", %all : f32
  return
}

// CHECK-LABEL: @a_search
// CHECK: arith.minui
// CHECK: arith.cmpi eq
// CHECK: arith.minsi
func.func @a_search(%x: i32) {
  %values = tile.splat %x : tensor<64xi32>
  %indices = tile.iota : tensor<64xi32>
  %r:2 = tile.reduce %values, %indices axis 0 : tensor<64xi32>, tensor<64xi32> -> i32, i32 {
  ^bb0(%a: i32, %i: i32, %b: i32, %j: i32):
    %less = arith.cmpi ult, %a, %b : i32
    %tie = arith.cmpi eq, %a, %b : i32
    %first = arith.cmpi slt, %i, %j : i32
    %wins = arith.select %tie, %first, %less : i1
    %c = arith.select %wins, %a, %b : i32
    %k = arith.select %wins, %i, %j : i32
    tile.yield %c, %k : i32, i32
  }
  tile.print "", %r#1 : i32
  return
}

// CHECK-LABEL: @ties_go_to_the_last
// CHECK: tile.reduce %{{.*}}, %{{.*}} axis 0
func.func @ties_go_to_the_last(%x: i32) {
  %values = tile.splat %x : tensor<64xi32>
  %indices = tile.iota : tensor<64xi32>
  %r:2 = tile.reduce %values, %indices axis 0 : tensor<64xi32>, tensor<64xi32> -> i32, i32 {
  ^bb0(%a: i32, %i: i32, %b: i32, %j: i32):
    %less = arith.cmpi ult, %a, %b : i32
    %tie = arith.cmpi eq, %a, %b : i32
    %last = arith.cmpi sgt, %i, %j : i32
    %wins = arith.select %tie, %last, %less : i1
    %c = arith.select %wins, %a, %b : i32
    %k = arith.select %wins, %i, %j : i32
    tile.yield %c, %k : i32, i32
  }
  tile.print "", %r#1 : i32
  return
}
