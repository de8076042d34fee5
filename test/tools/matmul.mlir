// Three tools in a pipe, on a product that is ragged along every axis, against a
// reference in doubles.
// RUN: kernel-opt %s --tilewright-cpu-pipeline | kernel-translate -o %t.twk
// DEFINE: %{rest} = --grid=2,3 --arg='full(nan):45x70' --arg=45 --arg=70 --arg=37
// RUN: kernel-run %t.twk --arg=a=randn:45x37 --arg=b=randn:37x70 %{rest} \
// RUN:   --save=a=%t.a.npy --save=b=%t.b.npy
// RUN: %python %S/Inputs/reference.py matmul %t.a.npy %t.b.npy %t.c.npy
// DEFINE: %{check} = --arg=a=%t.a.npy --arg=b=%t.b.npy %{rest} --expect=c=%t.c.npy
// RUN: kernel-opt %s --tilewright-cpu-pipeline | kernel-translate | kernel-run %{check}
// RUN: kernel-opt %s --tilewright-ref-pipeline | kernel-translate | kernel-run %{check}

// RUN: kernel-opt %s --tilewright-cpu-pipeline | kernel-translate \
// RUN:   | kernel-run --arg=[[1,2,3],[4,5,6]] --arg=[[7,8],[9,10],[11,12]] --arg=zeros:2x2 \
// RUN:       --arg=2 --arg=2 --arg=3 --print=c | FileCheck %s
// CHECK:               c: 2x2xf32
// CHECK-NEXT{LITERAL}: [[58, 64],
// CHECK-NEXT{LITERAL}:  [139, 154]]

func.func @matmul(%a: !tile.ptr<f32>, %b: !tile.ptr<f32>, %c: !tile.ptr<f32>,
                  %m: i64, %n: i64, %k: i64) {
  %zero = arith.constant 0 : i64
  %depth = arith.constant 16 : i64
  %side = arith.constant 32 : i64
  %x = tile.program_id 0
  %y = tile.program_id 1
  %wide_x = arith.extsi %x : i32 to i64
  %wide_y = arith.extsi %y : i32 to i64
  %row = arith.muli %wide_x, %side : i64
  %column = arith.muli %wide_y, %side : i64
  %rows = arith.subi %m, %row : i64
  %columns = arith.subi %n, %column : i64
  %a_row = arith.muli %row, %k : i64

  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %product = scf.for %i = %zero to %k step %depth iter_args(%sum = %zeros)
      -> tensor<32x32xf32> : i64 {
    %left = arith.subi %k, %i : i64
    %a_offset = arith.addi %a_row, %i : i64
    %a_corner = tile.addptr %a, %a_offset : !tile.ptr<f32>, i64
    %lhs = tile.block_load %a_corner strides [%k, 1] from [0, 0] to [%rows, %left]
        : tensor<32x16xf32>
    %b_row = arith.muli %i, %n : i64
    %b_offset = arith.addi %b_row, %column : i64
    %b_corner = tile.addptr %b, %b_offset : !tile.ptr<f32>, i64
    %rhs = tile.block_load %b_corner strides [%n, 1] from [0, 0] to [%left, %columns]
        : tensor<16x32xf32>
    %next = tile.dot %lhs, %rhs, %sum : tensor<32x16xf32>, tensor<16x32xf32> -> tensor<32x32xf32>
    scf.yield %next : tensor<32x32xf32>
  }

  %c_row = arith.muli %row, %n : i64
  %c_offset = arith.addi %c_row, %column : i64
  %c_corner = tile.addptr %c, %c_offset : !tile.ptr<f32>, i64
  tile.block_store %c_corner, %product strides [%n, 1] from [0, 0] to [%rows, %columns]
      : tensor<32x32xf32>
  return
}
