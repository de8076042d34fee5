// RUN: kernel-opt %s --tilewright-cpu-assign-arena --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// The runtime owns the first 64 bytes. A buffer takes whole lines, and a spare one.

!ptr = !tile.ptr<f32>

// CHECK-LABEL: func @no_buffers
// CHECK-SAME: tilewright.scratch_bytes = 64 :
// CHECK-NEXT: return
func.func @no_buffers() {
  return
}

// CHECK-LABEL: func @overlapping_lives
// CHECK-SAME: tilewright.scratch_bytes = 384 :
// CHECK-NEXT: tile_cpu.arena 64 : !tile.ptr<f32>
// CHECK-NEXT: tile_cpu.arena 256 : !tile.ptr<i8>
func.func @overlapping_lives() {
  %a = tile_cpu.alloc 17 : !ptr
  %b = tile_cpu.alloc 17 : !tile.ptr<i8>
  tile_cpu.print "", %a : !ptr
  tile_cpu.print "", %b : !tile.ptr<i8>
  return
}

// CHECK-LABEL: func @gap_is_reused_by_what_fits
// CHECK: tile_cpu.arena 64 :
// CHECK: tile_cpu.arena 192 :
// CHECK: tile_cpu.arena 320 :
// CHECK: tile_cpu.arena 64 :
func.func @gap_is_reused_by_what_fits() {
  %brief = tile_cpu.alloc 16 : !ptr
  %lasting = tile_cpu.alloc 16 : !ptr
  tile_cpu.print "", %brief : !ptr
  %large = tile_cpu.alloc 32 : !ptr
  %small = tile_cpu.alloc 16 : !ptr
  tile_cpu.print "", %lasting : !ptr
  return
}

// CHECK-LABEL: func @derived_pointer_keeps_a_buffer_alive
// CHECK: tile_cpu.arena 64 :
// CHECK: tile_cpu.arena 192 :
func.func @derived_pointer_keeps_a_buffer_alive(%p: !ptr, %c: i1, %i: i64) {
  %a = tile_cpu.alloc 16 : !ptr
  %either = arith.select %c, %p, %a : !ptr
  %moved = tile.addptr %either, %i : !ptr, i64
  %bytes = tile.ptr_cast %moved : !ptr -> !tile.ptr<i8>
  %b = tile_cpu.alloc 16 : !ptr
  tile_cpu.print "", %bytes : !tile.ptr<i8>
  return
}

// CHECK-LABEL: func @use_in_a_loop_lasts_for_all_of_it
// CHECK: tile_cpu.arena 64 :
// CHECK: tile_cpu.arena 192 :
// CHECK: tile_cpu.arena 64 :
func.func @use_in_a_loop_lasts_for_all_of_it(%n: i32) {
  %outer = tile_cpu.alloc 16 : !ptr
  scf.for %i = %n to %n step %n : i32 {
    tile_cpu.print "", %outer : !ptr
    %inner = tile_cpu.alloc 16 : !ptr
  }
  %later = tile_cpu.alloc 16 : !ptr
  return
}

// CHECK-LABEL: func @yielded_pointer_lasts_to_the_end
// CHECK: tile_cpu.arena 64 :
// CHECK: tile_cpu.arena 192 :
func.func @yielded_pointer_lasts_to_the_end(%p: !ptr, %c: i1) {
  %a = tile_cpu.alloc 16 : !ptr
  %either = scf.if %c -> !ptr {
    scf.yield %a : !ptr
  } else {
    scf.yield %p : !ptr
  }
  %b = tile_cpu.alloc 16 : !ptr
  tile_cpu.print "", %either : !ptr
  return
}

// CHECK-LABEL: func @use_in_another_block_lasts_to_the_end
// CHECK: tile_cpu.arena 64 :
// CHECK: tile_cpu.arena 192 :
func.func @use_in_another_block_lasts_to_the_end() {
  %a = tile_cpu.alloc 16 : !ptr
  %b = tile_cpu.alloc 16 : !ptr
  cf.br ^next
^next:
  tile_cpu.print "", %a : !ptr
  return
}

// CHECK-LABEL: func @persistent_buffer_stands_apart
// CHECK-SAME: tilewright.scratch_bytes = 320 :
// CHECK: %[[FLAG:.*]] = tile_cpu.arena 0 :
// CHECK: %[[STARTED:.*]] = tile.load %[[FLAG]]
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[STARTED]], %c0_i64
// CHECK: scf.if %[[FIRST]]
// CHECK-DAG: tile.store %[[FLAG]], %c1_i64
// CHECK-DAG: %[[ZEROS:.*]] = arith.constant dense<0> : vector<8xi64>
// CHECK-DAG: %[[LINE:.*]] = tile_cpu.arena 192 :
// CHECK-DAG: tile_cpu.store %[[LINE]], %[[ZEROS]]
// CHECK: tile_cpu.arena 192 : !tile.ptr<f32>
// CHECK: tile_cpu.arena 64 : !tile.ptr<f32>
func.func @persistent_buffer_stands_apart() {
  %kept = tile_cpu.alloc 16 persistent : !ptr
  %brief = tile_cpu.alloc 16 : !ptr
  return
}

// -----

func.func @size_that_would_overflow() {
  // expected-error @below {{may hold at most 1099511627776 elements}}
  %buffer = tile_cpu.alloc 4611686018427387904 : !tile.ptr<f32>
  return
}
