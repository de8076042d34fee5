// RUN: kernel-opt %s --tilewright-carry-offsets | FileCheck %s

!ptrs = tensor<8x!tile.ptr<f32>>

// The sum of 32-bit steps may not fit in 32 bits, so it is kept in 64.
// CHECK-LABEL: func @pointers
// CHECK-SAME: (%[[START:.*]]: tensor<8x!tile.ptr<f32>>, %{{.*}}: i32, %[[STEP:.*]]: i32, %{{.*}})
// CHECK: %[[ZERO:.*]] = arith.constant 0 : i64
// CHECK: %[[TOTAL:.*]] = scf.for {{.*}} iter_args(%[[OFFSET:.*]] = %[[ZERO]]) -> (i64)
// CHECK:   %[[SHIFT:.*]] = tile.splat %[[OFFSET]]
// CHECK:   %[[NOW:.*]] = tile.addptr %[[START]], %[[SHIFT]]
// CHECK:   tile.store %[[NOW]]
// CHECK:   %[[WIDE:.*]] = arith.extsi %[[STEP]] : i32 to i64
// CHECK:   %[[NEXT:.*]] = arith.addi %[[OFFSET]], %[[WIDE]]
// CHECK:   scf.yield %[[NEXT]]
// CHECK: %[[LAST:.*]] = tile.splat %[[TOTAL]]
// CHECK: %[[END:.*]] = tile.addptr %[[START]], %[[LAST]]
// CHECK: return %[[END]]
func.func @pointers(%start: !ptrs, %n: i32, %step: i32, %t: tensor<8xf32>) -> !ptrs {
  %end = scf.for %i = %step to %n step %step iter_args(%p = %start) -> !ptrs : i32 {
    tile.store %p, %t : !ptrs
    %by = tile.splat %step : tensor<8xi32>
    %next = tile.addptr %p, %by : !ptrs, tensor<8xi32>
    scf.yield %next : !ptrs
  }
  return %end : !ptrs
}

// Integers keep their width, so that they wrap as before.
// CHECK-LABEL: func @integers
// CHECK: scf.for %[[I:.*]] = {{.*}} iter_args(%[[OFFSET:.*]] = %{{.*}}) -> (i32)
// CHECK-DAG: %[[LESS:.*]] = arith.subi %[[OFFSET]], %[[I]] : i32
// CHECK-DAG: %[[THREE:.*]] = arith.constant 3 : i32
// CHECK: %[[NEXT:.*]] = arith.addi %[[LESS]], %[[THREE]]
// CHECK: scf.yield %[[NEXT]]
func.func @integers(%start: tensor<8xi32>, %a: i32, %b: i32) -> tensor<8xi32> {
  %three = arith.constant dense<3> : tensor<8xi32>
  %end = scf.for %i = %a to %b step %a iter_args(%t = %start) -> tensor<8xi32> : i32 {
    %more = arith.addi %three, %t : tensor<8xi32>
    %by = tile.splat %i : tensor<8xi32>
    %next = arith.subi %more, %by : tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  return %end : tensor<8xi32>
}

// CHECK-LABEL: func @nested_loops
// CHECK: scf.for {{.*}} iter_args(%[[OUTER:.*]] = %{{.*}}) -> (i64)
// CHECK:   %[[INNER:.*]] = scf.for {{.*}} -> (i64)
// CHECK:   %[[NEXT:.*]] = arith.addi %[[OUTER]], %[[INNER]]
// CHECK:   scf.yield %[[NEXT]]
func.func @nested_loops(%start: !ptrs, %a: i32, %b: i32) -> !ptrs {
  %by = arith.constant dense<8> : tensor<8xi32>
  %end = scf.for %i = %a to %b step %a iter_args(%p = %start) -> !ptrs : i32 {
    %row = scf.for %j = %a to %i step %a iter_args(%q = %p) -> !ptrs : i32 {
      %next = tile.addptr %q, %by : !ptrs, tensor<8xi32>
      scf.yield %next : !ptrs
    }
    scf.yield %row : !ptrs
  }
  return %end : !ptrs
}

// CHECK-LABEL: func @uneven_step_stays
// CHECK: scf.for {{.*}} -> (tensor<8x!tile.ptr<f32>>)
func.func @uneven_step_stays(%start: !ptrs, %by: tensor<8xi32>, %a: i32, %b: i32) -> !ptrs {
  %end = scf.for %i = %a to %b step %a iter_args(%p = %start) -> !ptrs : i32 {
    %next = tile.addptr %p, %by : !ptrs, tensor<8xi32>
    scf.yield %next : !ptrs
  }
  return %end : !ptrs
}

// CHECK-LABEL: func @negated_tile_stays
// CHECK: scf.for {{.*}} -> (tensor<8xi32>)
func.func @negated_tile_stays(%start: tensor<8xi32>, %a: i32, %b: i32) -> tensor<8xi32> {
  %three = arith.constant dense<3> : tensor<8xi32>
  %end = scf.for %i = %a to %b step %a iter_args(%t = %start) -> tensor<8xi32> : i32 {
    %next = arith.subi %three, %t : tensor<8xi32>
    scf.yield %next : tensor<8xi32>
  }
  return %end : tensor<8xi32>
}

// CHECK-LABEL: func @swapped_tiles_stay
// CHECK: scf.for {{.*}} -> (tensor<8x!tile.ptr<f32>>, tensor<8x!tile.ptr<f32>>)
func.func @swapped_tiles_stay(%x: !ptrs, %y: !ptrs, %a: i32, %b: i32) -> !ptrs {
  %by = arith.constant dense<8> : tensor<8xi32>
  %end:2 = scf.for %i = %a to %b step %a iter_args(%p = %x, %q = %y) -> (!ptrs, !ptrs) : i32 {
    %next = tile.addptr %p, %by : !ptrs, tensor<8xi32>
    scf.yield %q, %next : !ptrs, !ptrs
  }
  return %end#0 : !ptrs
}
