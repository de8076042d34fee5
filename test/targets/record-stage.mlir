// RUN: kernel-opt %s --tilewright-select-kernel \
// RUN:   --tilewright-record-stage="stage=vector target=cpu:znver4 options=fp-fusion=false" \
// RUN:   | FileCheck %s
// RUN: not kernel-opt %s --tilewright-record-stage 2>&1 | FileCheck %s --check-prefix=EARLY

// CHECK: {kernel = "k", options = ["fp-fusion=false"], parameters = ["n: i32"], stage = "vector", target = "cpu:znver4"}
// EARLY: error: no kernel is selected
func.func @k(%n: i32) { return }
