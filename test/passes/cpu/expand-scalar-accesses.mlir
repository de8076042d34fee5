// RUN: kernel-opt %s --tilewright-cpu-expand-scalar-accesses | FileCheck %s

// CHECK-LABEL: func @masked_load
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f32>, %[[M:.*]]: i1, %[[OTHER:.*]]: f32)
// CHECK-NEXT: %[[R:.*]] = scf.if %[[M]]
// CHECK-NEXT:   %[[X:.*]] = tile.load %[[P]] volatile :
// CHECK-NEXT:   scf.yield %[[X]]
// CHECK-NEXT: } else {
// CHECK-NEXT:   scf.yield %[[OTHER]]
// CHECK: return %[[R]]
func.func @masked_load(%p: !tile.ptr<f32>, %m: i1, %other: f32) -> f32 {
  %x = tile.load %p mask %m other %other volatile : !tile.ptr<f32>
  return %x : f32
}

// CHECK-LABEL: func @masked_store
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<f32>, %[[M:.*]]: i1, %[[X:.*]]: f32)
// CHECK-NEXT: scf.if %[[M]]
// CHECK-NEXT:   tile.store %[[P]], %[[X]] :
func.func @masked_store(%p: !tile.ptr<f32>, %m: i1, %x: f32) {
  tile.store %p, %x mask %m : !tile.ptr<f32>
  return
}

// CHECK-LABEL: func @masked_atomic_yields_zero
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<i32>, %[[M:.*]]: i1, %[[X:.*]]: i32)
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: scf.if %[[M]]
// CHECK-NEXT:   tile.atomic_rmw or %[[P]], %[[X]] relaxed device
// CHECK:      } else {
// CHECK-NEXT:   scf.yield %[[ZERO]]
func.func @masked_atomic_yields_zero(%p: !tile.ptr<i32>, %m: i1, %x: i32) -> i32 {
  %old = tile.atomic_rmw or %p, %x mask %m relaxed device : !tile.ptr<i32>
  return %old : i32
}

// The loop compares bits, so that it ends on a NaN too.
// CHECK-LABEL: func @float_addition_retries
// CHECK-SAME: (%{{.*}}: !tile.ptr<f16>, %[[X:.*]]: f16)
// CHECK: %[[P:.*]] = tile.ptr_cast %{{.*}} -> !tile.ptr<i16>
// CHECK: %[[GUESS:.*]] = tile.load %[[P]] volatile
// CHECK: %[[LAST:.*]] = scf.while (%[[BITS:.*]] = %[[GUESS]])
// CHECK:   %[[OLD:.*]] = arith.bitcast %[[BITS]] : i16 to f16
// CHECK:   %[[SUM:.*]] = arith.addf %[[OLD]], %[[X]]
// CHECK:   %[[NEW:.*]] = arith.bitcast %[[SUM]]
// CHECK:   %[[FOUND:.*]] = tile.atomic_cas %[[P]], %[[BITS]], %[[NEW]] acq_rel system
// CHECK:   arith.cmpi {{.*}}, %[[FOUND]], %[[BITS]]
// CHECK:   scf.condition(%{{.*}}) %[[FOUND]]
// CHECK: %[[R:.*]] = arith.bitcast %[[LAST]]
// CHECK: return %[[R]]
func.func @float_addition_retries(%p: !tile.ptr<f16>, %x: f16) -> f16 {
  %old = tile.atomic_rmw add %p, %x acq_rel system : !tile.ptr<f16>
  return %old : f16
}

// CHECK-LABEL: func @float_extremes_branch_on_the_sign
// CHECK: %[[BITS:.*]] = arith.bitcast %{{.*}} : f32 to i32
// CHECK: %[[POSITIVE:.*]] = arith.cmpi sge, %[[BITS]], %c0_i32
// CHECK: scf.if %[[POSITIVE]]
// CHECK-NEXT: tile.atomic_rmw max %{{.*}}, %[[BITS]]
// CHECK: else
// CHECK-NEXT: tile.atomic_rmw umin %{{.*}}, %[[BITS]]
// CHECK: tile.atomic_rmw min {{.*}} !tile.ptr<i32>
// CHECK: else
// CHECK-NEXT: tile.atomic_rmw umax {{.*}} !tile.ptr<i32>
func.func @float_extremes_branch_on_the_sign(%p: !tile.ptr<f32>, %x: f32) {
  %a = tile.atomic_rmw max %p, %x relaxed device : !tile.ptr<f32>
  %b = tile.atomic_rmw min %p, %x relaxed device : !tile.ptr<f32>
  return
}

// CHECK-LABEL: func @masked_float_exchange
// CHECK: scf.if
// CHECK: tile.atomic_rmw exchange %{{[0-9]+}}, %{{[0-9]+}} acquire device : !tile.ptr<i64>
// CHECK: else
func.func @masked_float_exchange(%p: !tile.ptr<f64>, %m: i1, %x: f64) -> f64 {
  %old = tile.atomic_rmw exchange %p, %x mask %m acquire device : !tile.ptr<f64>
  return %old : f64
}

// CHECK-LABEL: func @tiles_stay
// CHECK-NEXT: tile.load %{{.*}} mask
// CHECK-NEXT: tile.atomic_rmw add %{{.*}} mask
func.func @tiles_stay(%p: tensor<8x!tile.ptr<f32>>, %m: tensor<8xi1>) {
  %t = tile.load %p mask %m : tensor<8x!tile.ptr<f32>>
  %old = tile.atomic_rmw add %p, %t mask %m relaxed device : tensor<8x!tile.ptr<f32>>
  return
}
