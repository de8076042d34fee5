// RUN: kernel-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @splat_of_a_constant
// CHECK-NEXT: %[[T:.*]] = arith.constant dense<1.500000e+00> : tensor<4xf32>
// CHECK-NEXT: return %[[T]]
func.func @splat_of_a_constant() -> tensor<4xf32> {
  %x = arith.constant 1.5 : f32
  %t = tile.splat %x : tensor<4xf32>
  return %t : tensor<4xf32>
}

// CHECK-LABEL: func @unsplat_of_a_rearranged_splat
// CHECK-SAME: (%[[X:.*]]: f32)
// CHECK-NEXT: return %[[X]]
func.func @unsplat_of_a_rearranged_splat(%x: f32) -> f32 {
  %t = tile.splat %x : tensor<4xf32>
  %one = tile.slice %t from [2] by [1] : tensor<4xf32> -> tensor<1xf32>
  %y = tile.unsplat %one : tensor<1xf32>
  return %y : f32
}

// CHECK-LABEL: func @unsplat_of_a_constant
// CHECK-NEXT: %[[X:.*]] = arith.constant 7 : i32
// CHECK-NEXT: return %[[X]]
func.func @unsplat_of_a_constant() -> i32 {
  %t = arith.constant dense<7> : tensor<1x1xi32>
  %x = tile.unsplat %t : tensor<1x1xi32>
  return %x : i32
}

// CHECK-LABEL: func @rearranged_uniform_constant
// CHECK-NEXT: %[[T:.*]] = arith.constant dense<7> : tensor<2x3xi32>
// CHECK-NEXT: return %[[T]]
func.func @rearranged_uniform_constant() -> tensor<2x3xi32> {
  %a = arith.constant dense<7> : tensor<4xi32>
  %b = tile.reshape %a : tensor<4xi32> -> tensor<1x4xi32>
  %c = tile.broadcast %b : tensor<1x4xi32> -> tensor<3x4xi32>
  %d = tile.permute %c [1, 0] : tensor<3x4xi32> -> tensor<4x3xi32>
  %e = tile.slice %d from [0, 0] by [2, 1] : tensor<4x3xi32> -> tensor<2x3xi32>
  return %e : tensor<2x3xi32>
}

// CHECK-LABEL: func @uneven_constant_stays
// CHECK: tile.slice
// CHECK: tile.unsplat
func.func @uneven_constant_stays() -> i32 {
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %one = tile.slice %t from [1] by [1] : tensor<2xi32> -> tensor<1xi32>
  %x = tile.unsplat %one : tensor<1xi32>
  return %x : i32
}

// CHECK-LABEL: func @rearrangements_that_do_nothing
// CHECK-SAME: (%[[T:.*]]: tensor<4x4xf32>)
// CHECK-NEXT: return %[[T]]
func.func @rearrangements_that_do_nothing(%t: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %a = tile.reshape %t : tensor<4x4xf32> -> tensor<4x4xf32>
  %b = tile.broadcast %a : tensor<4x4xf32> -> tensor<4x4xf32>
  %c = tile.permute %b [0, 1] : tensor<4x4xf32> -> tensor<4x4xf32>
  %d = tile.slice %c from [0, 0] by [1, 1] : tensor<4x4xf32> -> tensor<4x4xf32>
  return %d : tensor<4x4xf32>
}

// CHECK-LABEL: func @keeping_the_type_is_not_enough
// CHECK-NEXT: tile.permute
// CHECK-NEXT: tile.slice
func.func @keeping_the_type_is_not_enough(%t: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %a = tile.permute %t [1, 0] : tensor<4x4xf32> -> tensor<4x4xf32>
  %b = tile.slice %a from [0, 3] by [1, -1] : tensor<4x4xf32> -> tensor<4x4xf32>
  return %b : tensor<4x4xf32>
}

// CHECK-LABEL: func @chain_of_broadcasts
// CHECK-SAME: (%[[T:.*]]: tensor<1x1xf32>)
// CHECK-NEXT: %[[R:.*]] = tile.broadcast %[[T]] : tensor<1x1xf32> -> tensor<4x8xf32>
// CHECK-NEXT: return %[[R]]
func.func @chain_of_broadcasts(%t: tensor<1x1xf32>) -> tensor<4x8xf32> {
  %a = tile.broadcast %t : tensor<1x1xf32> -> tensor<1x8xf32>
  %b = tile.broadcast %a : tensor<1x8xf32> -> tensor<4x8xf32>
  return %b : tensor<4x8xf32>
}

// CHECK-LABEL: func @chains_of_reshapes
// CHECK-SAME: (%[[T:.*]]: tensor<8xf32>)
// CHECK-NEXT: %[[R:.*]] = tile.reshape %[[T]] : tensor<8xf32> -> tensor<4x2xf32>
// CHECK-NEXT: return %[[R]], %[[T]]
func.func @chains_of_reshapes(%t: tensor<8xf32>) -> (tensor<4x2xf32>, tensor<8xf32>) {
  %a = tile.reshape %t : tensor<8xf32> -> tensor<2x4xf32>
  %on = tile.reshape %a : tensor<2x4xf32> -> tensor<4x2xf32>
  %back = tile.reshape %a : tensor<2x4xf32> -> tensor<8xf32>
  return %on, %back : tensor<4x2xf32>, tensor<8xf32>
}

// These orders do not commute.
// CHECK-LABEL: func @chains_of_permutes
// CHECK-SAME: (%[[T:.*]]: tensor<2x3x4xf32>)
// CHECK-NEXT: %[[R:.*]] = tile.permute %[[T]] [2, 1, 0]
// CHECK-NEXT: return %[[R]], %[[T]]
func.func @chains_of_permutes(%t: tensor<2x3x4xf32>) -> (tensor<4x3x2xf32>, tensor<2x3x4xf32>) {
  %a = tile.permute %t [1, 2, 0] : tensor<2x3x4xf32> -> tensor<3x4x2xf32>
  %on = tile.permute %a [1, 0, 2] : tensor<3x4x2xf32> -> tensor<4x3x2xf32>
  %back = tile.permute %a [2, 0, 1] : tensor<3x4x2xf32> -> tensor<2x3x4xf32>
  return %on, %back : tensor<4x3x2xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: func @addptr_of_zero
// CHECK-SAME: (%[[P:.*]]: tensor<4x!tile.ptr<f32>>)
// CHECK-NEXT: return %[[P]]
func.func @addptr_of_zero(%p: tensor<4x!tile.ptr<f32>>) -> tensor<4x!tile.ptr<f32>> {
  %zero = arith.constant dense<0> : tensor<4xi32>
  %q = tile.addptr %p, %zero : tensor<4x!tile.ptr<f32>>, tensor<4xi32>
  return %q : tensor<4x!tile.ptr<f32>>
}

// CHECK-LABEL: func @ptr_casts_that_cancel
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f32>)
// CHECK-NEXT: return %[[P]]
func.func @ptr_casts_that_cancel(%p: !tile.ptr<f32>) -> !tile.ptr<f32> {
  %same = tile.ptr_cast %p : !tile.ptr<f32> -> !tile.ptr<f32>
  %address = tile.ptr_cast %same : !tile.ptr<f32> -> i64
  %back = tile.ptr_cast %address : i64 -> !tile.ptr<f32>
  return %back : !tile.ptr<f32>
}

// CHECK-LABEL: func @true_masks
// CHECK-SAME: (%[[P:.*]]: tensor<4x!tile.ptr<f32>>, %{{.*}})
// CHECK-NEXT: %[[T:.*]] = tile.load %[[P]] :
// CHECK-NEXT: tile.store %[[P]], %[[T]] :
func.func @true_masks(%p: tensor<4x!tile.ptr<f32>>, %z: tensor<4xf32>) {
  %all = arith.constant dense<true> : tensor<4xi1>
  %t = tile.load %p mask %all other %z : tensor<4x!tile.ptr<f32>>
  tile.store %p, %t mask %all : tensor<4x!tile.ptr<f32>>
  return
}

// CHECK-LABEL: func @store_under_a_false_mask
// CHECK-NEXT: return
func.func @store_under_a_false_mask(%p: !tile.ptr<f32>, %x: f32) {
  %false = arith.constant false
  tile.store %p, %x mask %false : !tile.ptr<f32>
  return
}

// CHECK-LABEL: func @uneven_masks_stay
// CHECK: tile.load %{{.*}} mask
// CHECK: tile.store %{{.*}} mask
func.func @uneven_masks_stay(%p: tensor<2x!tile.ptr<f32>>) {
  %some = arith.constant dense<[true, false]> : tensor<2xi1>
  %t = tile.load %p mask %some : tensor<2x!tile.ptr<f32>>
  tile.store %p, %t mask %some : tensor<2x!tile.ptr<f32>>
  return
}

// CHECK-LABEL: func @constants_move_into_a_view
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f32>, %[[N:.*]]: i64, %[[ROWS:.*]]: tensor<4xi64>, %[[M:.*]]: tensor<4x8xi1>, %[[Z:.*]]: tensor<4x8xf32>)
// CHECK-NEXT: %[[T:.*]] = tile.block_load %[[P]] strides [%[[N]], 1] from [1, 0] to [4, %[[N]]]
// CHECK-SAME: offsets(%[[ROWS]] : tensor<4xi64>) along [0] mask %[[M]] other %[[Z]]
// CHECK-NEXT: tile.block_store %[[P]], %[[T]] strides [8, 1] from [0, 0] to [1, %[[N]]] mask %[[M]]
func.func @constants_move_into_a_view(%p: !tile.ptr<f32>, %n: i64, %rows: tensor<4xi64>,
                                      %m: tensor<4x8xi1>, %z: tensor<4x8xf32>) {
  %one = arith.constant 1 : i64
  %t = tile.block_load %p strides [%n, %one] from [%one, 0] to [4, %n]
      offsets(%rows : tensor<4xi64>) along [0] mask %m other %z : tensor<4x8xf32>
  tile.block_store %p, %t strides [8, 1] from [0, 0] to [%one, %n] mask %m : tensor<4x8xf32>
  return
}

// In the op, this number marks an entry as dynamic.
// CHECK-LABEL: func @least_integer_stays_an_operand
// CHECK-NEXT: %[[LEAST:.*]] = arith.constant -9223372036854775808
// CHECK-NEXT: tile.block_load %{{.*}} strides [1] from [%[[LEAST]]] to [8]
func.func @least_integer_stays_an_operand(%p: !tile.ptr<f32>) -> tensor<8xf32> {
  %least = arith.constant -9223372036854775808 : i64
  %one = arith.constant 1 : i64
  %t = tile.block_load %p strides [%one] from [%least] to [8] : tensor<8xf32>
  return %t : tensor<8xf32>
}
