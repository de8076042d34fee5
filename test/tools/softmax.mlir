// Three tools in a pipe, on rows of 100 in tiles of 128, against a reference in doubles.
// RUN: kernel-opt %s --tilewright-cpu-pipeline | kernel-translate \
// RUN:   | kernel-run --grid=37 --arg='rand(-20,20):37x100' --arg='full(nan):37x100' --arg=100 \
// RUN:       --save=x=%t.x.npy
// RUN: %python %S/Inputs/reference.py softmax %t.x.npy %t.expected.npy
// DEFINE: %{check} = --grid=37 --arg=%t.x.npy --arg='full(nan):37x100' --arg=100 \
// DEFINE:   --expect=out=%t.expected.npy --atol=0
// RUN: kernel-opt %s --tilewright-cpu-pipeline | kernel-translate | kernel-run %{check}
// RUN: kernel-opt %s --tilewright-ref-pipeline | kernel-translate | kernel-run %{check}

// A row that is easy to check by eye: exp gives 1, 1 and 2.
// RUN: kernel-opt %s --tilewright-cpu-pipeline | kernel-translate \
// RUN:   | kernel-run --arg=[0,0,0.69314718] --arg=zeros:3 --arg=3 --expect=out=[0.25,0.25,0.5]

func.func @softmax(%x: !tile.ptr<f32>, %out: !tile.ptr<f32>, %columns: i32) {
  %row = tile.program_id 0
  %start = arith.muli %row, %columns : i32
  %lanes = tile.iota : tensor<128xi32>
  %limit = tile.splat %columns : tensor<128xi32>
  %mask = arith.cmpi slt, %lanes, %limit : tensor<128xi32>
  %lowest = arith.constant dense<0xFF800000> : tensor<128xf32>

  %source = tile.addptr %x, %start : !tile.ptr<f32>, i32
  %sources = tile.splat %source : tensor<128x!tile.ptr<f32>>
  %from = tile.addptr %sources, %lanes : tensor<128x!tile.ptr<f32>>, tensor<128xi32>
  %values = tile.load %from mask %mask other %lowest : tensor<128x!tile.ptr<f32>>

  %max = tile.reduce %values axis 0 : tensor<128xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maxnumf %a, %b : f32
    tile.yield %c : f32
  }
  %maxes = tile.splat %max : tensor<128xf32>
  %shifted = arith.subf %values, %maxes : tensor<128xf32>
  %powers = math.exp %shifted : tensor<128xf32>
  %sum = tile.reduce %powers axis 0 : tensor<128xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %sums = tile.splat %sum : tensor<128xf32>
  %result = arith.divf %powers, %sums : tensor<128xf32>

  %target = tile.addptr %out, %start : !tile.ptr<f32>, i32
  %targets = tile.splat %target : tensor<128x!tile.ptr<f32>>
  %to = tile.addptr %targets, %lanes : tensor<128x!tile.ptr<f32>>, tensor<128xi32>
  tile.store %to, %result mask %mask : tensor<128x!tile.ptr<f32>>
  return
}
