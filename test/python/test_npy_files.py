"""kernel-run reads and writes .npy files as NumPy does."""

import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

KERNEL_RUN = Path(__file__).parents[2] / "build" / "bin" / "kernel-run"

TYPES = {
    "i8": [np.bool_, np.int8, np.uint8],
    "i16": [np.int16, np.uint16],
    "i32": [np.int32, np.uint32],
    "i64": [np.int64, np.uint64],
    "f16": [np.float16],
    "f32": [np.float32],
    "f64": [np.float64],
}


def run(element, *flags):
    """Launches a kernel that leaves its one array alone."""
    kernel = f"func.func @keep(%x: !tile.ptr<{element}>) {{ return }}"
    command = [KERNEL_RUN, "--target=ref", *flags]
    return subprocess.run(command, input=kernel, capture_output=True, text=True, check=False)


def round_trip(tmp_path, element, array, version=None):
    source, saved = tmp_path / "in.npy", tmp_path / "out.npy"
    with source.open("wb") as file:
        np.lib.format.write_array(file, array, version)
    result = run(element, f"--arg={source}", f"--save=x={saved}")
    assert result.returncode == 0, result.stderr
    return np.load(saved)


@pytest.mark.parametrize(
    ("element", "dtype"), [(name, dtype) for name, dtypes in TYPES.items() for dtype in dtypes]
)
def test_big_endian_fortran_order(tmp_path, element, dtype):
    array = (np.arange(24).reshape(2, 3, 4) % 7).astype(dtype)
    foreign = np.asfortranarray(array.astype(array.dtype.newbyteorder(">")))
    np.testing.assert_array_equal(round_trip(tmp_path, element, foreign), array, strict=True)


@pytest.mark.parametrize(("shape", "major"), [((), 1), ((5,), 2), ((2, 1, 3), 3), ((0, 4), 1)])
def test_versions_and_shapes(tmp_path, shape, major):
    array = np.random.default_rng(0).random(shape, np.float32)
    result = round_trip(tmp_path, "f32", array, (major, 0))
    np.testing.assert_array_equal(result, array, strict=True)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2", ml_dtypes.float8_e5m2),
    ],
)
def test_floats_that_numpy_lacks(tmp_path, element, dtype):
    array = np.array([1.5, -0.25, 96], dtype)
    for stored in (array, array.view(f"u{array.itemsize}")):
        assert round_trip(tmp_path, element, stored).tobytes() == array.tobytes()
        printed = run(element, f"--arg={tmp_path}/in.npy", "--print=x").stdout
        assert printed == f"x: 3x{element}\n[1.5, -0.25, 96]\n"


@pytest.mark.parametrize("dtype", ["f8", "i4", "c8", "U1", "O", "M8[s]", [("a", "f4")]])
def test_other_types_are_refused(tmp_path, dtype):
    np.save(tmp_path / "x.npy", np.zeros(3, dtype))
    result = run("f32", f"--arg={tmp_path}/x.npy")
    assert result.returncode == 1
    assert "x.npy: expected" in result.stderr


@pytest.mark.parametrize("length", [0, 3, 6, 7, 9, 40, 128, 139])
def test_truncated_files_are_refused(tmp_path, length):
    path = tmp_path / "x.npy"
    np.save(path, np.zeros(3, np.float32))
    path.write_bytes(path.read_bytes()[:length])
    result = run("f32", f"--arg={path}")
    assert result.returncode == 1
    assert "x.npy: the file is truncated" in result.stderr


def test_random_generators_have_the_stated_distributions(tmp_path):
    def draw(element, generator):
        run(element, f"--arg={generator}:40000", f"--save=x={tmp_path}/x.npy").check_returncode()
        return np.load(tmp_path / "x.npy")

    normal, uniform = draw("f64", "randn"), draw("f64", "rand")
    np.testing.assert_allclose([normal.mean(), normal.std()], [0, 1], atol=0.03)
    np.testing.assert_allclose(np.quantile(uniform, [0, 0.25, 1]), [0, 0.25, 1], atol=0.01)
    assert set(draw("i32", "rand(-2,3)")) == {-2, -1, 0, 1, 2}
