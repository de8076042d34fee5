func.func @dot(%x: !tile.ptr<f16>, %out: !tile.ptr<f32>) {
  %i = tile.iota : tensor<1024xi32>
  %at = tile.reshape %i : tensor<1024xi32> -> tensor<32x32xi32>
  %xs = tile.splat %x : tensor<32x32x!tile.ptr<f16>>
  %xi = tile.addptr %xs, %at : tensor<32x32x!tile.ptr<f16>>, tensor<32x32xi32>
  %a = tile.load %xi : tensor<32x32x!tile.ptr<f16>>
  %zero = arith.constant dense<0.0> : tensor<32x32xf32>
  %square = tile.dot %a, %a, %zero : tensor<32x32xf16>, tensor<32x32xf16> -> tensor<32x32xf32>
  %bent = math.tanh %square : tensor<32x32xf32>
  %outs = tile.splat %out : tensor<32x32x!tile.ptr<f32>>
  %outi = tile.addptr %outs, %at : tensor<32x32x!tile.ptr<f32>>, tensor<32x32xi32>
  tile.store %outi, %bent : tensor<32x32x!tile.ptr<f32>>
  tile.print "done"
  return
}
