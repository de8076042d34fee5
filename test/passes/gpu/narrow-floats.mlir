// RUN: kernel-opt %s %sm_80 --tilewright-gpu-narrow-floats | FileCheck %s

!half = tensor<256xf16>
!wide = tensor<256xf32>

// CHECK-LABEL: @only_exact_operands
// CHECK: arith.mulf %{{[^ ]*}}, %{{[^ ]*}} : tensor<256xf16>
// CHECK: arith.mulf {{.*}} : tensor<256xf32>
func.func @only_exact_operands(%x: f16) {
  %tile = tile.splat %x : !half
  %wide = arith.extf %tile : !half to !wide
  %two = arith.constant dense<2.0> : !wide
  %twice = arith.mulf %wide, %two fastmath<contract> : !wide
  %exact = arith.truncf %twice : !wide to !half
  tile.print "", %exact : !half
  %tenth = arith.constant dense<0.1> : !wide
  %part = arith.mulf %wide, %tenth : !wide
  %rounded = arith.truncf %part : !wide to !half
  tile.print "", %rounded : !half
  return
}
