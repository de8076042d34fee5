// RUN: kernel-opt %s --tilewright-cpu-drop-gpu-hints --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK-LABEL: func @hints
// CHECK-NEXT: %[[E:.*]] = math.exp %arg0 : tensor<8xf32>
// CHECK-NEXT: arith.divf %[[E]], %arg0 fastmath<contract> :
func.func @hints(%x: tensor<8xf32>) -> tensor<8xf32> {
  %h = tile.hint %x max_constancy [4] : tensor<8xf32>
  %e = math.exp %h fastmath<afn> : tensor<8xf32>
  %q = arith.divf %e, %h fastmath<afn, contract> : tensor<8xf32>
  return %q : tensor<8xf32>
}

// -----

func.func @assembly() {
  // expected-error @below {{inline assembly runs only on GPUs}}
  %r = tile.inline_asm "mov.u32 $0, %smid;", "=r" pack 1 pure () : () -> i32
  return
}
