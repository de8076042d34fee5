// RUN: kernel-opt %s --tilewright-cpu-bufferize-control-flow | FileCheck %s

!floats = tensor<8xf32>

// CHECK-LABEL: func @for
// CHECK-SAME: (%[[START:.*]]: tensor<8xf32>, %[[A:.*]]: i32, %{{.*}}: i32)
// CHECK-NEXT: %[[BUFFER:.*]] = tile_cpu.alloc 8 : !tile.ptr<f32>
// CHECK-NEXT: tile.block_store %[[BUFFER]], %[[START]]
// CHECK-NEXT: %[[LAST:.*]] = scf.for %[[I:.*]] = {{.*}} iter_args(%{{.*}} = %[[A]]) -> (i32)
// CHECK-NEXT:   %[[T:.*]] = tile.block_load %[[BUFFER]]
// CHECK-NEXT:   %[[NEXT:.*]] = arith.negf %[[T]]
// CHECK-NEXT:   tile.block_store %[[BUFFER]], %[[NEXT]]
// CHECK-NEXT:   scf.yield %[[I]] : i32
// CHECK: %[[END:.*]] = tile.block_load %[[BUFFER]]
// CHECK-NEXT: return %[[END]], %[[LAST]]
func.func @for(%start: !floats, %a: i32, %b: i32) -> (!floats, i32) {
  %end:2 = scf.for %i = %a to %b step %a iter_args(%t = %start, %j = %a) -> (!floats, i32) : i32 {
    %next = arith.negf %t : !floats
    scf.yield %next, %i : !floats, i32
  }
  return %end#0, %end#1 : !floats, i32
}

// Both are read before either is written.
// CHECK-LABEL: func @swap
// CHECK: scf.for
// CHECK-NEXT: %[[S:.*]] = tile.block_load %[[FIRST:[^ ]*]]
// CHECK-NEXT: %[[T:.*]] = tile.block_load %[[SECOND:[^ ]*]]
// CHECK-NEXT: tile.block_store %[[FIRST]], %[[T]]
// CHECK-NEXT: tile.block_store %[[SECOND]], %[[S]]
func.func @swap(%x: !floats, %y: !floats, %a: i32, %b: i32) -> !floats {
  %end:2 = scf.for %i = %a to %b step %a iter_args(%s = %x, %t = %y) -> (!floats, !floats) : i32 {
    scf.yield %t, %s : !floats, !floats
  }
  return %end#0 : !floats
}

// CHECK-LABEL: func @while
// CHECK-DAG: %[[RESULT:.*]] = tile_cpu.alloc 8 : !tile.ptr<f64>
// CHECK-DAG: %[[CARRIED:.*]] = tile_cpu.alloc 8 : !tile.ptr<f32>
// CHECK: tile.block_store %[[CARRIED]]
// CHECK-NEXT: scf.while : () -> ()
// CHECK-NEXT:   tile.block_load %[[CARRIED]]
// CHECK:        tile.block_store %[[RESULT]]
// CHECK-NEXT:   scf.condition(%{{.*}}){{$}}
// CHECK-NEXT: } do {
// CHECK-NEXT:   tile.block_load %[[RESULT]]
// CHECK:        tile.block_store %[[CARRIED]]
// CHECK-NEXT:   scf.yield{{$}}
// CHECK: %[[END:.*]] = tile.block_load %[[RESULT]]
// CHECK-NEXT: return %[[END]]
func.func @while(%start: !floats, %more: i1) -> tensor<8xf64> {
  %end = scf.while (%t = %start) : (!floats) -> tensor<8xf64> {
    %wide = arith.extf %t : !floats to tensor<8xf64>
    scf.condition(%more) %wide : tensor<8xf64>
  } do {
  ^bb0(%wide: tensor<8xf64>):
    %next = arith.truncf %wide : tensor<8xf64> to !floats
    scf.yield %next : !floats
  }
  return %end : tensor<8xf64>
}

// CHECK-LABEL: func @branch_of_booleans
// CHECK-SAME: (%[[C:.*]]: i1, %[[X:.*]]: tensor<8xi1>, %[[Y:.*]]: tensor<8xi1>)
// CHECK-NEXT: %[[BUFFER:.*]] = tile_cpu.alloc 8 : !tile.ptr<i8>
// CHECK-NEXT: scf.if %[[C]] {
// CHECK-NEXT:   %[[BYTES:.*]] = arith.extui %[[X]]
// CHECK-NEXT:   tile.block_store %[[BUFFER]], %[[BYTES]]
// CHECK-NEXT: } else {
// CHECK-NEXT:   %[[BYTES:.*]] = arith.extui %[[Y]]
// CHECK-NEXT:   tile.block_store %[[BUFFER]], %[[BYTES]]
// CHECK: %[[BYTES:.*]] = tile.block_load %[[BUFFER]]
// CHECK-NEXT: %[[R:.*]] = arith.trunci %[[BYTES]]
// CHECK-NEXT: return %[[R]]
func.func @branch_of_booleans(%c: i1, %x: tensor<8xi1>, %y: tensor<8xi1>) -> tensor<8xi1> {
  %r = scf.if %c -> tensor<8xi1> {
    scf.yield %x : tensor<8xi1>
  } else {
    scf.yield %y : tensor<8xi1>
  }
  return %r : tensor<8xi1>
}

// CHECK-LABEL: func @tile_that_is_only_used_inside_stays
// CHECK-NOT: tile_cpu.alloc
// CHECK: return
func.func @tile_that_is_only_used_inside_stays(%t: !floats, %a: i32, %b: i32) -> i32 {
  %last = scf.for %i = %a to %b step %a iter_args(%j = %a) -> i32 : i32 {
    tile.print "t: ", %t : !floats
    scf.yield %i : i32
  }
  return %last : i32
}

// CHECK-LABEL: func @accumulator_lies_along_its_loads
// CHECK: %[[BUFFER:.*]] = tile_cpu.alloc 256
// CHECK-NEXT: tile.block_store %[[BUFFER]], %{{.*}} strides [1, 32]
func.func @accumulator_lies_along_its_loads(%p: !tile.ptr<f32>, %start: tensor<32x8xf32>, %n: i32) {
  %sum = scf.for %i = %n to %n step %n iter_args(%t = %start) -> tensor<32x8xf32> : i32 {
    %x = tile.block_load %p strides [1, 1000] from [0, 0] to [32, 8] : tensor<32x8xf32>
    %next = arith.addf %t, %x : tensor<32x8xf32>
    scf.yield %next : tensor<32x8xf32>
  }
  return
}
