// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tilewright-select-kernel=kernel=k \
// RUN:   | FileCheck %s

// CHECK:      tilewright.manifest = {kernel = "k",
// CHECK-SAME:   parameters = ["table: **bf16", "flag: i1", "arg2: f8E5M2", "size: i64"]
// CHECK-NOT:  @unused
// CHECK:      func.func private @callee
// CHECK:      func.func @k
func.func @unused() {
  call @callee() : () -> ()
  return
}
func.func @callee() { return }
func.func @k(%table: !tile.ptr<!tile.ptr<bf16>>, %flag: i1, %0: f8E5M2, %n: i64 loc("size")) {
  call @callee() : () -> ()
  return
}

// -----

// CHECK: tilewright.manifest = {kernel = "k", may_wait,
func.func @k(%flag: !tile.ptr<i8>) {
  scf.while : () -> () {
    %byte = tile.load %flag volatile : !tile.ptr<i8>
    %busy = arith.trunci %byte : i8 to i1
    scf.condition(%busy)
  } do {
    scf.yield
  }
  return
}

// -----

// expected-error @below {{no kernel is named 'k'; there is: f, g}}
module {
  func.func @f() { return }
  func.func @g() { return }
}

// -----

// expected-error @below {{expected a kernel: a public 'func.func'}}
module {
  func.func private @k() { return }
}

// -----

// expected-error @below {{a kernel returns nothing}}
func.func @k(%x: i32) -> i32 { return %x : i32 }

// -----

// expected-error @below {{parameter must be an integer, float or pointer, but 'x' is 'tensor<4xf32>'}}
func.func @k(%x: tensor<4xf32>) { return }

// -----

func.func @k() {
  // expected-error @below {{unsupported type 'i7'}}
  %x = arith.constant 1 : i7
  return
}

// -----

func.func @k() {
  // expected-error @below {{unsupported type 'tensor<65536x65536xf32>'}}
  %x = arith.constant dense<0.0> : tensor<65536x65536xf32>
  return
}

// -----

func.func @k() {
  // expected-error @below {{a constant must be a number or a dense tile}}
  %x = arith.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @k() {
  // expected-error @below {{'scf.execute_region' is not supported in a kernel}}
  scf.execute_region { scf.yield }
  return
}

// -----

// expected-error @below {{'k' needs a body of one block}}
func.func @k() {
  cf.br ^next
^next:
  return
}

// -----

func.func private @elsewhere()
func.func @k() {
  // expected-error @below {{'elsewhere' has no body}}
  call @elsewhere() : () -> ()
  return
}

// -----

func.func private @back() {
  // expected-error @below {{recursion is not supported, but 'k' calls itself}}
  call @k() : () -> ()
  return
}
func.func @k() {
  call @back() : () -> ()
  return
}

// -----

// expected-error @below {{'tilewright.manifest' must hold the strings kernel, target and stage}}
module attributes {tilewright.manifest = {kernel = 3}} {}
