// RUN: kernel-opt %s %sm_90 --tilewright-gpu-buffer-dots --tilewright-gpu-store-by-tma \
// RUN:   | FileCheck %s
// RUN: kernel-translate %s --target=sim:sm_90 --to=ptx \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not=tensormap.replace
// RUN: kernel-opt %s %sm_80 --tilewright-gpu-buffer-dots --tilewright-gpu-store-by-tma \
// RUN:   | not grep tma_store

// CHECK: %[[MAP:.*]], %{{.*}} = tile_gpu.tensor_map %arg0 {{.*}} box [32, 64] at_launch
// CHECK: tile_gpu.write %{{.*}} to %[[BUFFER:.*]][
// CHECK: tile_gpu.tma_store %[[BUFFER]][%{{.*}}] to %[[MAP]][{{.*}}] last

// PTX: .param .align 64 .b8 {{.*}}[128]
// PTX: fence.proxy.async
// PTX-COUNT-2: cp.async.bulk.tensor.2d.global.shared::cta.bulk_group
// PTX: cp.async.bulk.wait_group.read
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>
func.func @store(%p: !tile.ptr<f32> {tile.divisibility = 16 : i32},
                 %n: i64 {tile.divisibility = 16 : i32}, %x: f16) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %zero = arith.constant dense<0.0> : !sum
  %a = tile.splat %x : !half
  %s = tile.dot %a, %a, %zero : !half, !half -> !sum
  %d = tile.make_descriptor %p sizes [%n, %n] strides [%n, %c1] : !tile.descriptor<!sum>
  tile.descriptor_store %d[%c0, %c0], %s : !tile.descriptor<!sum>
  return
}
