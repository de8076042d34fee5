// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{booleans are stored as bytes; point to i8}}
func.func private @pointer_to_boolean(!tile.ptr<i1>)

// -----

// expected-error @below {{expected an integer, float or pointer to point to, but found 'index'}}
func.func private @pointer_to_index(!tile.ptr<index>)

// -----

func.func @tile_without_axes(%x: f32) {
  // expected-error @below {{must be tile of}}
  %t = tile.splat %x : tensor<f32>
  return
}

// -----

func.func @empty_tile(%x: f32) {
  // expected-error @below {{must be tile of}}
  %t = tile.splat %x : tensor<4x0xf32>
  return
}

// -----

func.func @dynamic_tile(%x: f32) {
  // expected-error @below {{must be tile of}}
  %t = tile.splat %x : tensor<?xf32>
  return
}

// -----

func.func @too_many_elements(%x: f32) {
  // expected-error @below {{must be tile of}}
  %t = tile.splat %x : tensor<4096x4097xf32>
  return
}

// -----

func.func @count_that_would_overflow(%x: f32) {
  // expected-error @below {{must be tile of}}
  %t = tile.splat %x : tensor<4x4611686018427387904xf32>
  return
}

// -----

func.func @odd_width(%x: i4) {
  // expected-error @below {{must be tile of}}
  %t = tile.splat %x : tensor<4xi4>
  return
}

// -----

func.func @fourth_axis_of_the_grid() {
  // expected-error @below {{maximum value is 2}}
  %x = tile.program_id 3
  return
}

// -----

func.func @assert_of_a_number(%x: i32) {
  // expected-error @below {{must be 1-bit signless integer or a tile of them}}
  tile.assert %x, "no" : i32
  return
}
