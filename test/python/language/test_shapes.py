"""Making, broadcasting, indexing and rearranging tiles."""

import itertools

import numpy as np
import pytest
from harness import NUMBERS, array, check, draw, each

import tilewright.language as tl

pytestmark = pytest.mark.usefixtures("target")
X = draw(tl.int32, (3, 4, 6))


def test_tiles_are_made_in_any_size_and_type():
    full = {
        f"tl.full((2, 3), 7, tl.{t.codegen_name()})": array(np.full((2, 3), 7), t) for t in NUMBERS
    }
    check(
        {
            **full,
            "tl.arange(0, 5)": np.arange(5, dtype="i4"),
            "tl.arange(-2, 1)": np.int32([-2, -1, 0]),
            "tl.zeros([3], dtype=tl.int1)": np.zeros(3, bool),
            "tl.zeros_like(x)": np.zeros_like(X),
            "tl.full([], 2.5, tl.float64)": np.float64(2.5),
            "tl.full([1], 0.1, tl.float64)": [0.1],
            "tl.full([2], x[0, 0, 0], tl.int64)": np.full(2, X[0, 0, 0], "i8"),
            "tl.full([], 2**64 - 1, tl.uint64)": np.uint64(2**64 - 1),
            "x.numel": np.int32(72),
            "tl.zeros(x.shape[1:] + [1], x.dtype)": np.zeros((4, 6, 1), "i4"),
        },
        x=X,
    )


def test_broadcasting_follows_numpy():
    column, row = draw(tl.int32, (4, 1)), draw(tl.int32, 6)
    check(
        {
            "column + row": column + row,
            "x - column": X - column,
            "tl.where(column < 0, row, x)": np.where(column < 0, row, X),
            "tl.broadcast(column, row)[1]": np.broadcast_to(row, (4, 6)),
            "tl.broadcast_to(column, (4, 5))": np.broadcast_to(column, (4, 5)),
            "row.broadcast_to(2, 3, 6)": np.broadcast_to(row, (2, 3, 6)),
        },
        x=X,
        column=column,
        row=row,
    )


def test_indexing_with_constants_follows_numpy():
    keys = [
        "None",
        ":, None",
        "None, :, None, :, :, None",
        "..., None",
        "1",
        "-1, 2, 3",
        ":, 1",
        "..., 1:5",
        "::2, ::-1",
        "1:, -3:-1, 4::-3",
        "0, None, ..., 5",
        ":, 2:100",
        "::-1, :1:5",
    ]
    check({f"x[{key}]": eval(f"X[{key}]") for key in keys}, x=X)


def test_a_surplus_colon_is_ignored():
    row = draw(tl.int32, 6)
    check({"row[:, :]": row, "n[:, None]": np.int32([5])}, row=row, n=array(5, tl.int32))


def test_permutations():
    orders = itertools.permutations(range(3))
    check(
        {
            **{f"tl.permute(x, {order})": X.transpose(order) for order in orders},
            "x.permute(2, 0, 1)": X.transpose(2, 0, 1),
            "tl.trans(x)": X.swapaxes(1, 2),
            "x.trans(1, 0, 2)": X.swapaxes(0, 1),
            "x[0].T": X[0].T,
        },
        x=X,
    )


@each("dtype", [tl.int1, tl.uint8, tl.bfloat16, tl.float32, tl.int64])
def test_rearrangements(dtype):
    x, y = draw(dtype, (3, 4, 6)), draw(dtype, (3, 4, 6), seed=1)
    pairs = np.stack([x, y], axis=-1)
    index = np.random.default_rng(0).integers(0, 4, (3, 7, 6))
    check(
        {
            "tl.reshape(x, (9, 8))": x.reshape(9, 8),
            "tl.view(x, 2, 36)": x.reshape(2, 36),
            "tl.ravel(x)": x.ravel(),
            "x[:1, :1, 2].item()": x[0, 0, 2],
            "tl.expand_dims(x, (0, -1))": x[None, ..., None],
            "x.expand_dims(2)": x[:, :, None],
            "tl.cat(x.ravel(), y.ravel(), can_reorder=True)": np.concatenate(
                [x.ravel(), y.ravel()]
            ),
            "tl.cat(x, y[:, :1], dim=1)": np.concatenate([x, y[:, :1]], axis=1),
            "tl.join(x, y)": pairs,
            "tl.join(x[0, 0, 0], y[0, 0, 0])": pairs[0, 0, 0],
            "tl.split(x.reshape(36, 2))[1]": x.ravel()[1::2],
            "x[0, 0, :2].split()[0]": x[0, 0, 0],
            "tl.interleave(x, y)": pairs.reshape(3, 4, 12),
            "tl.flip(x)": x[..., ::-1],
            "x.flip(0)": x[::-1],
            "tl.gather(x, index, 1)": np.take_along_axis(x, index, 1),
        },
        x=x,
        y=y,
        index=index,
    )


def test_hints_change_no_value():
    check(
        {
            "tl.max_contiguous(tl.multiple_of(tl.arange(0, 8), 8), 8)": np.arange(8, dtype="i4"),
            "tl.max_constancy(x, (1, 1, 1))": X,
            "tl.multiple_of(32, 16)": np.int32(32),
        },
        setup="tl.assume(x[0, 0, 0] != 5); tl.debug_barrier()",
        x=X,
    )


def test_a_slice_is_a_value():
    check({"x[tl.slice(1, None, None)]": X[1:]}, x=X)
