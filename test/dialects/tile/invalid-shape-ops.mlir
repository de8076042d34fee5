// RUN: kernel-opt %s --split-input-file --verify-diagnostics

func.func @iota_c1() {
  // expected-error @below {{must have one axis, but has 2}}
  %r = tile.iota : tensor<2x2xi32>
  return
}

// -----

func.func @unsplat_c1(%t: tensor<8xf32>) {
  // expected-error @below {{needs one element, but the tile has 8}}
  %x = tile.unsplat %t : tensor<8xf32>
  return
}

// -----

func.func @broadcast_c1(%t: tensor<8xf32>) {
  // expected-error @below {{cannot change the rank from 1 to 2}}
  %r = tile.broadcast %t : tensor<8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @broadcast_c2(%t: tensor<4x8xf32>) {
  // expected-error @below {{cannot stretch axis 1 from 8 to 16}}
  %r = tile.broadcast %t : tensor<4x8xf32> -> tensor<4x16xf32>
  return
}

// -----

func.func @reshape_c1(%t: tensor<8xf32>) {
  // expected-error @below {{cannot change the number of elements from 8 to 9}}
  %r = tile.reshape %t : tensor<8xf32> -> tensor<3x3xf32>
  return
}

// -----

func.func @reshape_to_other_elements(%t: tensor<8xf32>) {
  // expected-error @below {{requires the same element type}}
  %r = tile.reshape %t : tensor<8xf32> -> tensor<8xi32>
  return
}

// -----

func.func @permute_c1_repeat(%t: tensor<4x8xf32>) {
  // expected-error @below {{order must name each of the 2 axes once}}
  %r = tile.permute %t [0, 0] : tensor<4x8xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @permute_c1_short(%t: tensor<4x8xf32>) {
  // expected-error @below {{order must name each of the 2 axes once}}
  %r = tile.permute %t [0] : tensor<4x8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @permute_c2(%t: tensor<4x8xf32>) {
  // expected-error @below {{result must be 'tensor<8x4xf32>', but is 'tensor<4x8xf32>'}}
  %r = tile.permute %t [1, 0] : tensor<4x8xf32> -> tensor<4x8xf32>
  return
}

// -----

func.func @slice_c1(%t: tensor<4x8xf32>) {
  // expected-error @below {{needs a start, a step and a size for each of the 2 axes}}
  %r = tile.slice %t from [0, 0] by [1] : tensor<4x8xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @slice_c2_zero_step(%t: tensor<8xf32>) {
  // expected-error @below {{cannot take 2 elements from 0 by 0 along axis 0, whose size is 8}}
  %r = tile.slice %t from [0] by [0] : tensor<8xf32> -> tensor<2xf32>
  return
}

// -----

func.func @slice_c2_first(%t: tensor<8xf32>) {
  // expected-error @below {{cannot take 2 elements from 8 by -1}}
  %r = tile.slice %t from [8] by [-1] : tensor<8xf32> -> tensor<2xf32>
  return
}

// -----

func.func @slice_c2_last(%t: tensor<8xf32>) {
  // expected-error @below {{cannot take 4 elements from 2 by 2}}
  %r = tile.slice %t from [2] by [2] : tensor<8xf32> -> tensor<4xf32>
  return
}

// -----

func.func @slice_c2_step_that_would_wrap(%t: tensor<8xf32>) {
  // expected-error @below {{cannot take 5 elements from 0 by 4611686018427387904}}
  %r = tile.slice %t from [0] by [4611686018427387904] : tensor<8xf32> -> tensor<5xf32>
  return
}

// -----

func.func @concat_c1(%t: tensor<8xf32>) {
  // expected-error @below {{axis must be below the rank, 1}}
  %r = tile.concat %t, %t axis -1 : tensor<8xf32>, tensor<8xf32> -> tensor<16xf32>
  return
}

// -----

func.func @concat_c2_sum(%t: tensor<8xf32>) {
  // expected-error @below {{sizes must add up along axis 0}}
  %r = tile.concat %t, %t axis 0 : tensor<8xf32>, tensor<8xf32> -> tensor<15xf32>
  return
}

// -----

func.func @concat_c2_other_axis(%t: tensor<4x8xf32>, %u: tensor<4x7xf32>) {
  // expected-error @below {{be equal along the others}}
  %r = tile.concat %t, %u axis 0 : tensor<4x8xf32>, tensor<4x7xf32> -> tensor<8x8xf32>
  return
}

// -----

func.func @gather_c1(%t: tensor<8xf32>, %i: tensor<4xi32>) {
  // expected-error @below {{axis must be below the rank, 1}}
  %r = tile.gather %t[%i] axis 1 : tensor<8xf32>, tensor<4xi32> -> tensor<4xf32>
  return
}

// -----

func.func @gather_c2(%t: tensor<4x8xf32>, %i: tensor<2x2xi32>) {
  // expected-error @below {{source and indices may differ only along axis 1}}
  %r = tile.gather %t[%i] axis 1 : tensor<4x8xf32>, tensor<2x2xi32> -> tensor<2x2xf32>
  return
}
