// DEFINE: %{passes} = --loop-invariant-code-motion --tilewright-gpu-buffer-dots --tilewright-gpu-pipeline-loops
// RUN: kernel-opt %s %sm_90 %{passes} | FileCheck %s --implicit-check-not=proxy_fence
// RUN: kernel-opt %s --tilewright-set-target="arch=sm_90 warps=2" %{passes} \
// RUN:   | FileCheck %s --check-prefix=LDMATRIX
// RUN: kernel-opt %s %sm_90 %{passes}=tensor-maps=false | grep 'tensor_map.*at_launch'

// Two warps are no warp group, so their threads read the slot that TMA then refills.
// LDMATRIX-LABEL: @descriptor
// LDMATRIX: tile_gpu.proxy_fence
// LDMATRIX-NEXT: tile_gpu.barrier
// LDMATRIX: tile_gpu.tma_load

!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// Two iterations ahead, one being read, and one that a dot may still read.
// CHECK-LABEL: @copies
// CHECK: %[[SLOTS:.*]] = tile_gpu.alloc : !tile_gpu.buffer<4 x
// CHECK: scf.for
// CHECK:   tile_gpu.async_copy {{.*}} to %[[SLOTS]]
// CHECK:   tile_gpu.async_commit
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.async_wait %[[SLOTS]] leaving 1
// CHECK-NEXT: tile_gpu.barrier
// CHECK:   tile_gpu.async_copy {{.*}} to %[[SLOTS]]
// CHECK:   tile_gpu.dot "wgmma.f16" async %[[SLOTS]]
// CHECK: tile_gpu.dot_wait
// CHECK: tile_gpu.async_wait %[[SLOTS]] leaving 0
func.func @copies(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %r = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %wide = arith.extsi %k : i32 to i64
    %none = arith.constant 0 : i64
    %size = arith.constant 4096 : i64
    %from = arith.subi %none, %wide : i64
    %to = arith.subi %size, %wide : i64
    %base = tile.addptr %p, %wide : !tile.ptr<f16>, i64
    %a = tile.block_load %base strides [4096, 1] from [0, %from] to [64, %to] : !half
    %b = arith.constant dense<1.0> : !half
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    scf.yield %s : !sum
  }
  tile.print "", %r : !sum
  return
}

// CHECK-LABEL: @descriptor
// CHECK: %[[MAP:.*]], %[[FITS:.*]] = tile_gpu.tensor_map %arg0 sizes[%c4096_i64{{.*}}, %c64_i64{{.*}}] {{.*}} box [64, 64] at_launch
// CHECK: tile_gpu.mbarrier_init
// CHECK: tile_gpu.tma_load %[[MAP]]
// An array that does not fit is loaded outside the main loop, a step at a time.
// CHECK: scf.for
// CHECK: %[[UNFIT:.*]] = arith.xori %[[FITS]]
// CHECK-NEXT: scf.if %[[UNFIT]]
// CHECK: tile_gpu.tma_load slow %[[MAP]]
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.mbarrier_wait
// CHECK: tile_gpu.dot "wgmma.f16" async
// CHECK-NEXT: tile_gpu.barrier
// CHECK: tile_gpu.tma_load %[[MAP]]
// CHECK: tile_gpu.mbarrier_invalidate
func.func @descriptor(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %r = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %wide = arith.extsi %k : i32 to i64
    %row = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %rows = arith.constant 64 : i64
    %size = arith.constant 4096 : i64
    %d = tile.make_descriptor %p sizes [%rows, %size] strides [%size, %one] : !tile.descriptor<!half>
    %a = tile.descriptor_load %d[%row, %wide] : !tile.descriptor<!half>
    %b = arith.constant dense<1.0> : !half
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    scf.yield %s : !sum
  }
  tile.print "", %r : !sum
  return
}

// CHECK-LABEL: @unaligned_goes_through_registers
// CHECK: tile.load
// CHECK: scf.for
// CHECK:   tile_gpu.write %arg
// CHECK:   tile.load
// CHECK:   tile_gpu.dot "wgmma.f16" %
func.func @unaligned_goes_through_registers(%p: !tile.ptr<f16>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %r = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %wide = arith.extsi %k : i32 to i64
    %none = arith.constant 0 : i64
    %size = arith.constant 4096 : i64
    %from = arith.subi %none, %wide : i64
    %to = arith.subi %size, %wide : i64
    %base = tile.addptr %p, %wide : !tile.ptr<f16>, i64
    %a = tile.block_load %base strides [4096, 1] from [0, %from] to [64, %to] : !half
    %b = arith.constant dense<1.0> : !half
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    scf.yield %s : !sum
  }
  tile.print "", %r : !sum
  return
}

// CHECK-LABEL: @overwritten_stays
// CHECK-NOT: tile_gpu.async_copy
// CHECK: scf.for
// CHECK:   tile.block_load
func.func @overwritten_stays(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %r = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %wide = arith.extsi %k : i32 to i64
    %none = arith.constant 0 : i64
    %size = arith.constant 4096 : i64
    %from = arith.subi %none, %wide : i64
    %to = arith.subi %size, %wide : i64
    %base = tile.addptr %p, %wide : !tile.ptr<f16>, i64
    %a = tile.block_load %base strides [4096, 1] from [0, %from] to [64, %to] : !half
    %b = arith.constant dense<1.0> : !half
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    tile.block_store %p, %a strides [64, 1] from [0, 0] to [64, 64] : !half
    scf.yield %s : !sum
  }
  tile.print "", %r : !sum
  return
}

// CHECK-LABEL: @a_loop_has_its_own_depth
// CHECK: tile_gpu.alloc : !tile_gpu.buffer<5 x
// CHECK: tile_gpu.async_wait %{{.*}} leaving 3
// CHECK: } {tile.num_stages = 5 : i32}
// CHECK-NOT: tile_gpu.async_copy
// CHECK: } {tile.num_stages = 1 : i32}
func.func @a_loop_has_its_own_depth(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %b = arith.constant dense<1.0> : !half
  %deep = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %base = tile.addptr %p, %k : !tile.ptr<f16>, i32
    %a = tile.block_load %base strides [4096, 1] from [0, 0] to [64, 64] : !half
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    scf.yield %s : !sum
  } {tile.num_stages = 5 : i32}
  %flat = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %deep) -> !sum : i32 {
    %base = tile.addptr %p, %k : !tile.ptr<f16>, i32
    %a = tile.block_load %base strides [4096, 1] from [0, 0] to [64, 64] : !half
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    scf.yield %s : !sum
  } {tile.num_stages = 1 : i32}
  tile.print "", %flat : !sum
  return
}

// CHECK-LABEL: @persistent
// CHECK: tile_gpu.mbarrier_init
// CHECK: tile_gpu.tma_load
// CHECK: scf.for
// CHECK:   tile_gpu.dot_wait
// CHECK:   tile_gpu.barrier
// CHECK:   tile_gpu.tma_load
// CHECK:   tile.print
// CHECK: {tile.flatten}
// CHECK-NEXT: tile_gpu.mbarrier_invalidate
func.func @persistent(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32}, %n: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c64 = arith.constant 64 : i64
  %size = arith.constant 4096 : i64
  %zero = arith.constant dense<0.0> : !sum
  %d = tile.make_descriptor %p sizes [%n, %size] strides [%size, %c1] : !tile.descriptor<!half>
  scf.for %row = %c0 to %n step %c64 : i64 {
    %r = scf.for %k = %c0 to %size step %c64 iter_args(%acc = %zero) -> !sum : i64 {
      %a = tile.descriptor_load %d[%row, %k] : !tile.descriptor<!half>
      %b = arith.constant dense<1.0> : !half
      %s = tile.dot %a, %b, %acc : !half, !half -> !sum
      scf.yield %s : !sum
    }
    tile.print "", %r : !sum
  } {tile.flatten}
  return
}

// All rows are the same, so one is copied.
// CHECK-LABEL: @wrapped_columns
// CHECK: %[[FIRST:.*]] = tile.unsplat
// CHECK: arith.cmpi ule, %[[FIRST]], %c2147483584_i32
// CHECK: arith.remui
// CHECK: tile_gpu.async_copy slow {{.*}} : tensor<1x64x
// CHECK: scf.for
// CHECK-NOT: slow
// CHECK: tile_gpu.dot "
func.func @wrapped_columns(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32},
                           %n: i32 {tile.divisibility = 16 : i32}) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %b = arith.constant dense<1.0> : !half
  %iota = tile.iota : tensor<64xi32>
  %sizes = tile.splat %n : tensor<64xi32>
  %shifted = arith.subi %iota, %sizes : tensor<64xi32>
  %wrapped = arith.remsi %shifted, %sizes : tensor<64xi32>
  %row = tile.reshape %wrapped : tensor<64xi32> -> tensor<1x64xi32>
  %columns = tile.broadcast %row : tensor<1x64xi32> -> tensor<64x64xi32>
  %r = scf.for %k = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %base = tile.addptr %p, %k : !tile.ptr<f16>, i32
    %bases = tile.splat %base : tensor<64x64x!tile.ptr<f16>>
    %at = tile.addptr %bases, %columns : tensor<64x64x!tile.ptr<f16>>, tensor<64x64xi32>
    %a = tile.load %at : tensor<64x64x!tile.ptr<f16>>
    %s = tile.dot %a, %b, %acc : !half, !half -> !sum
    scf.yield %s : !sum
  }
  tile.print "", %r : !sum
  return
}

// The second dot runs on, and its sum is rescaled only once the first is over.
// CHECK-LABEL: @attention
// CHECK: scf.for
// CHECK: scf.for {{.*}} iter_args(%[[SUM:[a-z0-9]+]] =
// CHECK: %[[SCORES:.*]] = tile_gpu.dot "wgmma.f16" %
// CHECK-NEXT: %[[DONE:.*]] = tile_gpu.dot_wait %[[SUM]]
// CHECK: arith.mulf %[[DONE]], %[[SCORES]]
// CHECK: tile_gpu.dot "wgmma.f16" async
func.func @attention(%p: !tile.ptr<f16> {tile.divisibility = 16 : i32}, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %zero = arith.constant dense<0.0> : !sum
  %q = arith.constant dense<1.0> : !half
  %r = scf.for %i = %c0 to %n step %c64 iter_args(%acc = %zero) -> !sum : i32 {
    %base = tile.addptr %p, %i : !tile.ptr<f16>, i32
    %k = tile.block_load %base strides [4096, 1] from [0, 0] to [64, 64] : !half
    %v = tile.block_load %base strides [2048, 1] from [0, 0] to [64, 64] : !half
    %scores = tile.dot %q, %k, %zero : !half, !half -> !sum
    %weights = arith.truncf %scores : !sum to !half
    %scaled = arith.mulf %acc, %scores : !sum
    %s = tile.dot %weights, %v, %scaled : !half, !half -> !sum
    scf.yield %s : !sum
  }
  tile.print "", %r : !sum
  return
}
