// RUN: kernel-opt %s --split-input-file --tilewright-gpu-print-bits --verify-diagnostics

!tile = tensor<8xi32>
!pointers = tensor<8x!tile.ptr<f32>>

func.func @aligned_and_masked(%p: !tile.ptr<f32> {tile.divisibility = 16 : i32},
                              %n: i32 {tile.divisibility = 4 : i32}) {
  %i = tile.iota : !tile
  %base = tile.splat %p : !pointers
  %ps = tile.addptr %base, %i : !pointers, !tile
  %ns = tile.splat %n : !tile
  %m = arith.cmpi slt, %i, %ns : !tile
  // expected-remark @below {{4 zeros, steps [4, 8, 16]}}
  // expected-remark @below {{0 zeros, steps [0, 0, ?]}}
  %t = tile.load %ps mask %m : !pointers
  return
}

// An offset of 32 bits may wrap around within a run, unless the run is aligned.
func.func @may_wrap(%p: !tile.ptr<f32>, %n: i32 {tile.divisibility = 2 : i32}) -> !pointers {
  %i = tile.iota : !tile
  %ns = tile.splat %n : !tile
  %j = arith.addi %i, %ns : !tile
  %base = tile.splat %p : !pointers
  %ps = tile.addptr %base, %j : !pointers, !tile
  // expected-remark @below {{2 zeros, steps [4, ~8, ~16]}}
  return %ps : !pointers
}

func.func @axes() -> tensor<4x2xi32> {
  %i = tile.iota : !tile
  %rows = tile.reshape %i : !tile -> tensor<2x4xi32>
  %columns = tile.permute %rows [1, 0] : tensor<2x4xi32> -> tensor<4x2xi32>
  // expected-remark @below {{steps [1, 2] by [4]}}
  return %columns : tensor<4x2xi32>
}

// No sign needs testing, and steps of whole divisors are exact.
func.func @quotient_of_positions() -> (!tile, !tile) {
  %i = tile.iota : !tile
  %two = arith.constant dense<2> : !tile
  %pair = arith.divsi %i, %two : !tile
  %half = arith.remsi %i, %two : !tile
  // expected-remark @below {{steps [0, 1, 2]}}
  // expected-remark @below {{steps [1, 0, 0]}}
  return %pair, %half : !tile, !tile
}

func.func @signed_remainder(%n: i32 {tile.divisibility = 8 : i32}) -> !tile {
  %i = tile.iota : !tile
  %ns = tile.splat %n : !tile
  %j = arith.addi %i, %ns : !tile
  %r = arith.remsi %j, %ns : !tile
  // expected-remark @below {{0 zeros, steps [~1, ~2, ~4]; with assumptions, 3 zeros, steps [1, 2, 4]}}
  return %r : !tile
}

func.func @through_control_flow(%n: i32 {tile.divisibility = 16 : i32}, %c: i1) -> (i32, i32) {
  %four = arith.constant 4 : i32
  %eight = arith.constant 8 : i32
  %sum = scf.for %k = %n to %n step %n iter_args(%x = %n) -> i32 : i32 {
    %y = scf.if %c -> i32 {
      scf.yield %k : i32
    } else {
      %z = arith.addi %x, %eight : i32
      scf.yield %z : i32
    }
    scf.yield %y : i32
  }
  %last = scf.while (%x = %sum) : (i32) -> i32 {
    scf.condition(%c) %x : i32
  } do {
  ^bb0(%y: i32):
    %z = arith.addi %y, %four : i32
    scf.yield %z : i32
  }
  // expected-remark @below {{3 zeros}}
  // expected-remark @below {{2 zeros}}
  return %sum, %last : i32, i32
}

// -----

func.func @odd() {
  // expected-error @below {{needs tilewright-gpu-pad-tiles to run first}}
  %i = tile.iota : tensor<3xi32>
  return
}
