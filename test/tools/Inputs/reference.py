"""Writes the right answer for .npy inputs: reference.py FUNCTION INPUT... OUTPUT.

It computes in Python's doubles, and shares nothing with the compiler or the tools.
"""

import ast
import math
import struct
import sys
from pathlib import Path


def read_matrix(path):
    data = Path(path).read_bytes()
    (length,) = struct.unpack_from("<H", data, 8)
    header = ast.literal_eval(data[10 : 10 + length].decode())
    assert header["descr"] == "<f4" and not header["fortran_order"]
    return list(struct.iter_unpack(f"<{header['shape'][1]}f", data[10 + length :]))


def write_matrix(path, rows):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(rows[0]))})
    data = b"".join(struct.pack(f"<{len(row)}d", *row) for row in rows)
    Path(path).write_bytes(
        b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data
    )


def softmax(x):
    powers = [[math.exp(value) for value in row] for row in x]
    return [[value / math.fsum(row) for value in row] for row in powers]


def matmul(a, b):
    columns = list(zip(*b, strict=True))
    return [
        [math.fsum(x * y for x, y in zip(row, column, strict=True)) for column in columns]
        for row in a
    ]


if __name__ == "__main__":
    name, *inputs, output = sys.argv[1:]
    function = {"softmax": softmax, "matmul": matmul}[name]
    write_matrix(output, function(*map(read_matrix, inputs)))
