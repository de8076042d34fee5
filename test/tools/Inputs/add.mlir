// out[i] = x[i] + y[i] for i < n, in tiles of 128.
func.func @add(%x: !tile.ptr<f32>, %y: !tile.ptr<f32>, %out: !tile.ptr<f32>, %n: i32) {
  %size = arith.constant 128 : i32
  %program = tile.program_id 0
  %start = arith.muli %program, %size : i32
  %starts = tile.splat %start : tensor<128xi32>
  %lanes = tile.iota : tensor<128xi32>
  %i = arith.addi %starts, %lanes : tensor<128xi32>
  %ns = tile.splat %n : tensor<128xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<128xi32>

  %xs = tile.splat %x : tensor<128x!tile.ptr<f32>>
  %xi = tile.addptr %xs, %i : tensor<128x!tile.ptr<f32>>, tensor<128xi32>
  %a = tile.load %xi mask %mask : tensor<128x!tile.ptr<f32>>
  %ys = tile.splat %y : tensor<128x!tile.ptr<f32>>
  %yi = tile.addptr %ys, %i : tensor<128x!tile.ptr<f32>>, tensor<128xi32>
  %b = tile.load %yi mask %mask : tensor<128x!tile.ptr<f32>>

  %sum = arith.addf %a, %b : tensor<128xf32>
  %outs = tile.splat %out : tensor<128x!tile.ptr<f32>>
  %outi = tile.addptr %outs, %i : tensor<128x!tile.ptr<f32>>, tensor<128xi32>
  tile.store %outi, %sum mask %mask : tensor<128x!tile.ptr<f32>>
  return
}
