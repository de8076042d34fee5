// RUN: %poly-opt %s --verify-diagnostics

func.func @integers(%x: !tile.ptr<i32>, %n: i32) {
  // expected-error @below {{needs pointers to floats, but they point to 'i32'}}
  poly.map [1.0] %x to %x count %n : !tile.ptr<i32>
  return
}
