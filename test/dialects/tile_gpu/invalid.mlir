// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// layout C1
// expected-error @below {{a layout has either lanes or offsets}}
#a = #tile_gpu.layout<lane = [[1]], offset = [[1]]>

// -----

// layout C2
// expected-error @below {{each bit of the index must be the basis of one}}
#a = #tile_gpu.layout<register = [[1]], lane = [[1], [2]]>

// -----

// layout C3
// expected-error @below {{offsets must reach each index once}}
#a = #tile_gpu.layout<offset = [[3], [3]]>

// -----

// layout C4
// expected-error @below {{this layout is for a tile of shape [4]}}
!a = tensor<8xf32, #tile_gpu.layout<lane = [[1], [2]]>>

// -----

// expected-error @below {{expected register, lane, warp or offset}}
#a = #tile_gpu.layout<block = [1]>

// -----

// expected-error @below {{a buffer holds from 1 to 1024 tiles}}
!a = !tile_gpu.buffer<1 x tensor<2xf32, #tile_gpu.layout<lane = [[1]]>>>

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %t: tensor<4xf32>) {
  // write C1
  // expected-error @below {{needs a tile like those of its buffer}}
  tile_gpu.write %t to %b[%i] : tensor<4xf32>, !b
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %p: !tile.ptr<f32>, %n: i64) {
  // tensor_map C1
  // expected-error @below {{needs a size, a stride and a box size}}
  %m:2 = tile_gpu.tensor_map %p sizes [%n] strides [%n] box [2, 2] : !tile.ptr<f32>
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %n: i64) {
  // tma_load
  // expected-error @below {{needs a tensor map}}
  tile_gpu.tma_load %n[%n] to %b[%i] mbarriers %b : !b, !b
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %t: tensor<2x4xf32>) {
  // dot C1
  // expected-error @below {{shapes must be}}
  %d = tile_gpu.dot "fma" %b[%i], %b[%i], %t in (#tile_gpu.layout<lane = [[1]]>) : !b, !b -> tensor<2x4xf32>
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %t: tensor<2x2xf32>) {
  // dot C2
  // expected-error @below {{sums in parts only floats, a power of two at a time}}
  %d = tile_gpu.dot "fma" partial 3 %b[%i], %b[%i], %t in (#tile_gpu.layout<lane = [[1]]>) : !b, !b -> tensor<2x2xf32>
  return
}

// -----

func.func @k(%i: i32) {
  // divergent C1
  // expected-error @below {{may only decide branches and loops}}
  %d = tile_gpu.divergent %i : i32
  %e = arith.addi %d, %d : i32
  return
}

// -----

// expected-error @below {{expected a coordinate for each axis}}
#a = #tile_gpu.layout<lane = [[1], [0, 1]]>

// -----

// expected-error @below {{this basis lies outside any tile}}
#a = #tile_gpu.layout<lane = [[-1]]>

// -----

// layout C2
// expected-error @below {{each bit of the index must be}}
#a = #tile_gpu.layout<lane = [[0, 1], [1, 0], [0, 0]], warp = [[0, 0]], register = [[4, 0]]>

// -----

func.func @k(%x: tensor<4xi32>) {
  // print C1
  // expected-error @below {{needs a size within the tile}}
  tile_gpu.print "", %x within [5] : tensor<4xi32>
  return
}

// -----

func.func @k() {
  // expected-error @below {{must be an i64 that is not negative}}
  tile_gpu.barrier {tile_gpu.offset = -16}
  return
}

// -----

func.func @k() {
  // expected-error @below {{unknown attribute "tile_gpu.unpadded"}}
  tile_gpu.barrier {tile_gpu.unpadded}
  return
}

// -----

func.func @k()
    attributes {tilewright.target = #tilewright.target<"sm_80", warps = 4>} {
  // expected-error @below {{the target has TMA}}
  tile_gpu.proxy_fence
  return
}

// -----

func.func @k()
    attributes {tilewright.target = #tilewright.target<"gfx942", warps = 4>} {
  // expected-error @below {{the target has asynchronous copies}}
  tile_gpu.async_commit
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %t: tensor<2x2xf32>)
    attributes {tilewright.target = #tilewright.target<"sm_80", warps = 4>} {
  // dot C3
  // expected-error @below {{names an instruction that the target lacks}}
  %d = tile_gpu.dot "wgmma.f16" %b[%i], %b[%i], %t in (#tile_gpu.layout<lane = [[0, 1], [1, 0]]>) : !b, !b -> tensor<2x2xf32>
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %t: tensor<2x2xf32>)
    attributes {tilewright.target = #tilewright.target<"sm_80", warps = 4>} {
  // dot C3
  // expected-error @below {{asynchronous only for a warp group}}
  %d = tile_gpu.dot "fma" async %b[%i], %b[%i], %t in (#tile_gpu.layout<lane = [[0, 1], [1, 0]]>) : !b, !b -> tensor<2x2xf32>
  return
}

// -----

!b = !tile_gpu.buffer<1 x tensor<2x2xf32, #tile_gpu.layout<offset = [[0, 1], [1, 0]]>>>
func.func @k(%b: !b, %i: i32, %t: tensor<2x2xf32>)
    attributes {tilewright.target = #tilewright.target<"sm_80", warps = 4>} {
  // dot C3
  // expected-error @below {{needs a layout over the target's 128 threads}}
  %d = tile_gpu.dot "fma" %b[%i], %b[%i], %t in (#tile_gpu.layout<lane = [[0, 1], [1, 0]]>) : !b, !b -> tensor<2x2xf32>
  return
}

// -----

func.func @k(%p: !tile.ptr<f32>, %n: i64) {
  %size = arith.addi %n, %n : i64
  // tensor_map C2
  // expected-error @below {{can be made at launch only of arguments and constants}}
  %m:2 = tile_gpu.tensor_map %p sizes [%size] strides [%n] box [8] at_launch : !tile.ptr<f32>
  return
}

// -----

func.func @k(%x: tensor<4xi32>) {
  // partner C1
  // expected-error @below {{needs a bit of the positions along an axis}}
  %y = tile_gpu.partner %x axis 0 bit 4 : tensor<4xi32>
  return
}

// -----

func.func @k(%p: !tile.ptr<f32>, %n: i64) {
  // tensor_map C3
  // expected-error @below {{must pad with an element of its array}}
  %m:2 = tile_gpu.tensor_map %p sizes [%n] strides [%n] padding %n : i64 box [8] : !tile.ptr<f32>
  return
}
