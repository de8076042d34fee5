// RUN: kernel-opt %s --tilewright-cpu-batch-atomics | FileCheck %s

// CHECK-LABEL: @row
// CHECK: %[[VALUES:.*]] = tile_cpu.alloc 8 : !tile.ptr<f32>
// CHECK: tile.block_store %[[VALUES]], %{{.*}}
// CHECK: tile_cpu.accumulate %{{.*}}, %[[VALUES]] length %c8{{.*}} rows 1 pitch 8 deferrable
// CHECK-NOT: atomic_rmw
func.func @row(%p: !tile.ptr<f32>, %x: tensor<8xf32>) {
  %i = tile.iota : tensor<8xi32>
  %base = tile.splat %p : tensor<8x!tile.ptr<f32>>
  %to = tile.addptr %base, %i : tensor<8x!tile.ptr<f32>>, tensor<8xi32>
  %old = tile.atomic_rmw add %to, %x relaxed device : tensor<8x!tile.ptr<f32>>
  return
}

// CHECK-LABEL: @scattered
// CHECK: %[[ADDRESSES:.*]] = tile.ptr_cast
// CHECK: arith.select %{{.*}}, %[[ADDRESSES]]
// CHECK: tile_cpu.accumulate {{.*}} length %c1{{.*}} rows 8 pitch 1 deferrable
func.func @scattered(%to: tensor<8x!tile.ptr<i32>>, %x: tensor<8xi32>, %m: tensor<8xi1>) {
  %old = tile.atomic_rmw add %to, %x mask %m relaxed device : tensor<8x!tile.ptr<i32>>
  return
}

// CHECK-LABEL: @before_a_store
// CHECK: tile_cpu.accumulate {{.*}} pitch 1 :
// CHECK: tile_cpu.accumulate {{.*}} pitch 1 deferrable
func.func @before_a_store(%p: !tile.ptr<f32>, %q: !tile.ptr<f32>, %x: f32) {
  %0 = tile.atomic_rmw add %p, %x relaxed device : !tile.ptr<f32>
  tile.store %q, %x : !tile.ptr<f32>
  %1 = tile.atomic_rmw add %p, %x relaxed device : !tile.ptr<f32>
  return
}

// CHECK-LABEL: @beside_instructions
// CHECK: tile.atomic_rmw max
// CHECK: tile.atomic_rmw add {{.*}} !tile.ptr<i32>
// CHECK: tile.atomic_rmw add {{.*}} system
// CHECK: tile_cpu.accumulate {{.*}} pitch 1 : !tile.ptr<i64>, !tile.ptr<f32>
func.func @beside_instructions(%p: !tile.ptr<i32>, %n: i32, %q: !tile.ptr<f64>, %y: f64,
                               %r: !tile.ptr<f32>, %x: f32) {
  %0 = tile.atomic_rmw max %p, %n relaxed device : !tile.ptr<i32>
  %1 = tile.atomic_rmw add %p, %n relaxed device : !tile.ptr<i32>
  %2 = tile.atomic_rmw add %q, %y relaxed system : !tile.ptr<f64>
  %3 = tile.atomic_rmw add %r, %x relaxed device : !tile.ptr<f32>
  return
}
