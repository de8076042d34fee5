// RUN: kernel-opt %s --tilewright-move-narrow-floats-as-bits | FileCheck %s

// CHECK-LABEL: func @carried
// CHECK-NOT: bf16
// CHECK: %[[ONE:.*]] = arith.constant dense<16256> : vector<8xi16>
// CHECK-NEXT: %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[KEPT:.*]] = %[[ONE]])
// CHECK-NEXT: %[[NEW:.*]] = llvm.load %arg0 : !llvm.ptr -> vector<8xi16>
// CHECK-NEXT: %[[NEXT:.*]] = arith.select %arg1, %[[NEW]], %[[KEPT]]
// CHECK-NEXT: scf.yield %[[NEXT]]
// CHECK: llvm.store %[[LAST]], %arg0 : vector<8xi16>
func.func @carried(%p: !llvm.ptr, %mask: vector<8xi1>, %i: index) {
  %one = arith.constant dense<1.0> : vector<8xbf16>
  %last = scf.for %k = %i to %i step %i iter_args(%kept = %one) -> vector<8xbf16> {
    %new = llvm.load %p : !llvm.ptr -> vector<8xbf16>
    %next = arith.select %mask, %new, %kept : vector<8xi1>, vector<8xbf16>
    scf.yield %next : vector<8xbf16>
  }
  llvm.store %last, %p : vector<8xbf16>, !llvm.ptr
  return
}

// CHECK-LABEL: func @arithmetic_keeps_its_type
// CHECK: %[[BITS:.*]] = llvm.load %arg0 : !llvm.ptr -> i16
// CHECK: %[[X:.*]] = arith.bitcast %[[BITS]] : i16 to f16
// CHECK: llvm.atomicrmw fadd %arg0, %[[X]]
func.func @arithmetic_keeps_its_type(%p: !llvm.ptr) {
  %x = llvm.load %p : !llvm.ptr -> f16
  %old = llvm.atomicrmw fadd %p, %x monotonic : !llvm.ptr, f16
  return
}
