// In a process of the embedder's own:
// RUN: poly-run %s cpu | FileCheck %s
// RUN: poly-run %s ref | FileCheck %s

// And through the installed tools:
// RUN: %poly-opt %s --pass-pipeline='builtin.module(poly-to-tile)' > %t
// RUN: kernel-run %t --target=sim:sm_90 --arg=iota:5 --arg=zeros:5 --arg=5 --expect=1=[3,2,3,6,11]

// CHECK: 3
// CHECK-NEXT: 2
// CHECK-NEXT: 3
// CHECK-NEXT: 6
// CHECK-NEXT: 11
func.func @parabola(%x: !tile.ptr<f32>, %y: !tile.ptr<f32>, %n: i32) {
  poly.map [1.0, -2.0, 3.0] %x to %y count %n : !tile.ptr<f32>
  return
}
