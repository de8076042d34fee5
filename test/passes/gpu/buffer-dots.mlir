// RUN: kernel-opt %s %sm_80 --tilewright-gpu-buffer-dots=remarks --verify-diagnostics \
// RUN:   | FileCheck %s -DUNIT=mma -DBYTES=f16
// RUN: kernel-opt %s %sm_90 --tilewright-gpu-buffer-dots | FileCheck %s -DUNIT=wgmma -DBYTES=f8
// RUN: kernel-opt %s %sm_90 --tilewright-gpu-buffer-dots | FileCheck %s --check-prefix=HOPPER
// RUN: not kernel-opt %s --tilewright-gpu-buffer-dots 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not kernel-opt %s --tilewright-set-target="arch=sm_1 warps=4" --tilewright-gpu-buffer-dots 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ARCH
// RUN: not kernel-opt %s --tilewright-set-target="arch=sm_80 warps=64" --tilewright-gpu-buffer-dots 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WARPS

// NONE: needs tilewright-set-target to run first
// ARCH: unknown GPU architecture 'sm_1'
// WARPS: num_warps must be a power of two up to 32, but is 64

!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// CHECK-LABEL: @chain_in_a_loop
// CHECK-COUNT-3: tile_gpu.write
// CHECK: scf.for
// CHECK-NOT: tile_gpu.write
// CHECK: %[[FIRST:.*]] = tile_gpu.dot "[[UNIT]].f16"
// CHECK: %[[NARROW:.*]] = arith.truncf %[[FIRST]]
// CHECK: tile_gpu.dot "[[UNIT]].f16" %[[NARROW]][
func.func @chain_in_a_loop(%x: f16, %n: i32) {
  %a = tile.splat %x : !half
  %k = tile.splat %x : !half
  %v = tile.splat %x : !half
  %zero = arith.constant dense<0.0> : !sum
  %r = scf.for %i = %n to %n step %n iter_args(%acc = %zero) -> !sum : i32 {
    %s = tile.dot %a, %k, %zero : !half, !half -> !sum
    %p = arith.truncf %s : !sum to !half
    %o = tile.dot %p, %v, %acc : !half, !half -> !sum
    scf.yield %o : !sum
  }
  return
}

// CHECK-LABEL: @widens_what_the_unit_lacks
// CHECK: tile_gpu.dot "[[UNIT]].[[BYTES]]"
func.func @widens_what_the_unit_lacks(%x: f8E5M2) {
  %a = tile.splat %x : tensor<64x64xf8E5M2>
  %zero = arith.constant dense<0.0> : !sum
  %s = tile.dot %a, %a, %zero : tensor<64x64xf8E5M2>, tensor<64x64xf8E5M2> -> !sum
  return
}

// CHECK-LABEL: @exact_floats
// CHECK: tile_gpu.dot "fma" partial 64
func.func @exact_floats(%x: f32) {
  %a = tile.splat %x : !sum
  // expected-remark @below {{this dot runs without the matrix unit}}
  %s = tile.dot %a, %a, %a : !sum, !sum -> !sum
  return
}

// HOPPER-LABEL: @imprecise
// HOPPER: tile_gpu.dot "wgmma.f8" %
// HOPPER: tile_gpu.dot "wgmma.f8" partial 32
// HOPPER: tile_gpu.dot "wgmma.f8" partial 64
// HOPPER: tile_gpu.dot "mma.f8" %
!bytes = tensor<64x64xf8E5M2>
func.func @imprecise(%x: f8E5M2, %y: f32) {
  %a = tile.splat %x : !bytes
  %c = tile.splat %y : !sum
  %0 = tile.dot %a, %a, %c : !bytes, !bytes -> !sum
  %1 = tile.dot %a, %a, %c imprecise 48 : !bytes, !bytes -> !sum
  %2 = tile.dot %a, %a, %c imprecise 1024 : !bytes, !bytes -> !sum
  %3 = tile.dot %a, %a, %c imprecise 0 : !bytes, !bytes -> !sum
  return
}

// CHECK-LABEL: @an_operand_of_two_dots_has_one_buffer
// CHECK-COUNT-3: tile_gpu.write
// CHECK-NOT: tile_gpu.write
func.func @an_operand_of_two_dots_has_one_buffer(%x: f16, %y: f16, %z: f16) {
  %a = tile.splat %x : !half
  %b = tile.splat %y : !half
  %c = tile.splat %z : !half
  %zero = arith.constant dense<0.0> : !sum
  %s = tile.dot %a, %b, %zero : !half, !half -> !sum
  %t = tile.dot %a, %c, %s : !half, !half -> !sum
  tile.print "", %t : !sum
  return
}
