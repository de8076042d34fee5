// RUN: kernel-opt %s | kernel-opt | FileCheck %s

// CHECK-DAG{LITERAL}: = #tile_gpu.layout<register = [[0, 1]], lane = [[0, 2], [0, 4], [1, 0], [0, 0], [0, 0]], warp = [[2, 0]]>
// CHECK-DAG{LITERAL}: = #tile_gpu.layout<offset = [[0, 1], [0, 2], [0, 4], [1, 2], [2, 4]]>
#rows = #tile_gpu.layout<register = [[0, 1]], lane = [[0, 2], [0, 4], [1, 0], [0, 0], [0, 0]], warp = [[2, 0]]>
#columns = #tile_gpu.layout<lane = [[1, 0], [2, 0], [0, 1], [0, 2], [0, 4]], warp = [[0, 0]]>
!buffer = !tile_gpu.buffer<2 x tensor<4x8xf32, #tile_gpu.layout<offset = [[0, 1], [0, 2], [0, 4], [1, 2], [2, 4]]>>>
!square = !tile_gpu.buffer<1 x tensor<8x8xf32, #tile_gpu.layout<offset = [[0, 1], [0, 2], [0, 4], [1, 0], [2, 0], [4, 0]]>>>
!mbarriers = !tile_gpu.buffer<2 x tensor<1xi64, #tile_gpu.layout<>>>
!tile = tensor<4x8xf32, #rows>

// CHECK-LABEL: @buffers
// CHECK: tile_gpu.alloc : !tile_gpu.buffer<2 x tensor<4x8xf32, #shared{{.*}}>>
// CHECK: tile_gpu.alloc at 256
// CHECK: tile_gpu.async_copy %{{.*}} mask %{{.*}} to
// CHECK: tile_gpu.async_wait %{{.*}} leaving 1
// CHECK: tile_gpu.read {{.*}} -> tensor<4x8xf32, #threads{{.*}}>
// CHECK: tile_gpu.dot "fma" async
// CHECK: tile_gpu.dot_wait
// CHECK: tile_gpu.dot "fma" partial 8
func.func @buffers(%p: tensor<4x8x!tile.ptr<f32>, #rows>, %m: tensor<4x8xi1, #rows>, %i: i32) {
  %a = tile_gpu.alloc : !buffer
  %b = tile_gpu.alloc at 256 : !square
  tile_gpu.async_copy %p mask %m to %a[%i] : tensor<4x8x!tile.ptr<f32>, #rows>, !buffer
  tile_gpu.async_commit
  tile_gpu.async_wait %a leaving 1 : !buffer
  tile_gpu.barrier
  %t = tile_gpu.read %a[%i] : !buffer -> !tile
  %u = tile_gpu.convert_layout %t : !tile -> tensor<4x8xf32, #columns>
  tile_gpu.write %u to %a[%i] : tensor<4x8xf32, #columns>, !buffer
  %d = tile_gpu.dot "fma" async %a[%i], %b[%i], %t in (#rows) : !buffer, !square -> !tile
  %e = tile_gpu.dot_wait %d reading %a, %b : !tile, !buffer, !square
  %f = tile_gpu.dot "fma" partial 8 %a[%i], %b[%i], %e in (#rows) : !buffer, !square -> !tile
  return
}

// CHECK-LABEL: @tma
// CHECK: tile_gpu.tensor_map {{.*}} box [8, 4]
// CHECK: tile_gpu.mbarrier_init %{{.*}} copies 1
// CHECK: tile_gpu.proxy_fence
// CHECK: tile_gpu.tma_load slow
// CHECK: tile_gpu.mbarrier_wait
// CHECK: tile_gpu.mbarrier_invalidate
func.func @tma(%p: !tile.ptr<f32>, %n: i64, %i: i32) {
  %a = tile_gpu.alloc : !buffer
  %s = tile_gpu.alloc : !mbarriers
  %map, %fits = tile_gpu.tensor_map %p sizes [%n, %n] strides [%n, %n] box [8, 4] : !tile.ptr<f32>
  tile_gpu.mbarrier_init %s copies 1 : !mbarriers
  tile_gpu.proxy_fence
  tile_gpu.tma_load slow %map[%n, %n] to %a[%i] mbarriers %s : !buffer, !mbarriers
  tile_gpu.mbarrier_wait %s[%i] parity %i : !mbarriers
  tile_gpu.mbarrier_invalidate %s : !mbarriers
  return
}

// CHECK-LABEL: @print
// CHECK: tile_gpu.print "x: ", %{{.*}} within [3] : tensor<4xi32> hex
func.func @print(%x: tensor<4xi32>) {
  tile_gpu.print "x: ", %x within [3] : tensor<4xi32> hex
  return
}

// CHECK-LABEL: @control
// CHECK: tile_gpu.uniform %{{.*}} : i1
// CHECK: tile_gpu.divergent %{{.*}} : i1
// CHECK: tile_gpu.barrier fence device
func.func @control(%c: i1) {
  %all = tile_gpu.uniform %c : i1
  %some = tile_gpu.divergent %c : i1
  scf.if %some {
  }
  tile_gpu.barrier fence device
  return
}
