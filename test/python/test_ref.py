"""What the reference interpreter checks, beyond computing the right values."""

import numpy as np
import pytest

import tilewright
import tilewright.language as tl
from tilewright.runtime.driver import use_target
from tilewright.runtime.errors import DeviceAssertionError, InterpreterError


@pytest.fixture(autouse=True)
def on_ref():
    with use_target("ref"):
        yield


def ints(count):
    return np.zeros(count, np.int32)


def line_of(kernel, text):
    first = kernel.fn.__code__.co_firstlineno + 1
    return first + next(k for k, line in enumerate(kernel.src.splitlines()) if text in line)


def test_a_bad_store_names_its_line_program_lane_and_argument_and_writes_nothing():
    @tilewright.jit
    def kernel(target):
        i = tl.program_id(1) * 8 + tl.arange(0, 2)[:, None] * 4 + tl.arange(0, 4)[None, :]
        tl.store(target + i, 7)

    with pytest.raises(InterpreterError) as error:
        kernel[(1, 2)](target := ints(14))
    assert f"test_ref.py:{line_of(kernel, 'tl.store')}:" in str(error.value)
    assert (
        "out-of-bounds store in program (0, 1, 0), lane [1, 2]: "
        "element 14 of 'target', which has elements 0 to 13"
    ) in str(error.value)
    assert target.tolist() == [7] * 8 + [0] * 6


def test_running_into_the_next_argument_is_out_of_bounds():
    @tilewright.jit
    def kernel(first, second):
        tl.store(first, tl.load(second - 1))

    memory = memoryview(bytearray(32))
    with pytest.raises(
        InterpreterError, match=r"load in program \(0, 0, 0\): element -1 of 'second'"
    ):
        kernel[(1,)](np.frombuffer(memory[:16], np.int32), np.frombuffer(memory[16:], np.int32))


def test_block_pointers_and_atomics_are_checked():
    @tilewright.jit
    def block(x):
        tl.load(tl.make_block_ptr(x, [6], [1], [0], [8], [0]))

    @tilewright.jit
    def atomic(x, shift):
        tl.atomic_add((x.to(tl.pointer_type(tl.int8)) + shift).to(x.dtype), 1)

    with pytest.raises(InterpreterError, match=r"lane \[6\]: element 6 of 'x'"):
        block[(1,)](ints(6))
    with pytest.raises(InterpreterError, match="out-of-bounds atomic"):
        atomic[(1,)](ints(2), 8)
    with pytest.raises(InterpreterError, match="misaligned atomic"):
        atomic[(1,)](ints(2), 2)


def test_a_pointer_from_a_table_need_only_be_mapped():
    @tilewright.jit
    def kernel(table):
        tl.store(tl.load(table).to(tl.pointer_type(tl.int32)), 5)

    elsewhere = ints(1)
    kernel[(1,)](np.array([elsewhere.ctypes.data]))
    assert elsewhere[0] == 5
    with pytest.raises(InterpreterError, match=r"out-of-bounds store .* address 0x40"):
        kernel[(1,)](np.array([64]))


@tilewright.jit
def store_at_product(x, row, stride, back):
    offset = row * stride
    tl.store(x + (offset - back).to(tl.int64), 3)


def test_an_overflow_behind_a_bad_address_is_named():
    with pytest.raises(InterpreterError) as error:
        store_at_product[(1,)](ints(4), 50_000, 50_000, 0)
    note = str(error.value).splitlines()[-1]
    assert f":{line_of(store_at_product, 'row * stride')}:" in note
    assert "32-bit integer overflowed" in note


def test_an_overflow_that_lands_in_bounds_is_a_warning_unless_it_is_undone(capfd):
    store_at_product[(1,)](x := ints(4), 2**16, 2**15, 2**31 - 2)
    assert x.tolist() == [0, 0, 3, 0] and capfd.readouterr().err == ""
    store_at_product[(1,)](x := ints(4), 2**16, 2**16, 0)
    assert x.tolist() == [3, 0, 0, 0] and "32-bit integer overflowed" in capfd.readouterr().err


@tilewright.jit
def meet(arrived, out, failing):
    tl.device_assert(tl.program_id(0) != failing, "never arrives")
    tl.atomic_add(arrived, 1)
    while tl.load(arrived, volatile=True) < tl.num_programs(0):
        pass
    tl.store(out + tl.program_id(0), tl.load(arrived))


def test_programs_may_wait_for_later_ones():
    meet[(20,)](ints(1), out := ints(20), -1, debug=True)
    assert (out == 20).all()


def test_a_failed_assertion_ends_the_programs_that_wait():
    with pytest.raises(
        DeviceAssertionError, match=r"test_ref.py:\d+:\d+: never arrives.*\(3, 0, 0\)"
    ):
        meet[(5,)](ints(1), out := ints(5), 3, debug=True)
    assert (out == 0).all()


def test_printing_is_as_on_cpu(capfd):
    @tilewright.jit
    def kernel():
        i = tl.arange(0, 2)[:, None] * 2 - tl.arange(0, 3)[None, :]
        tl.device_print("values", i, i.to(tl.uint8), i < 0, i.to(tl.bfloat16), tl.program_id(0))
        tl.device_print("bits", i, hex=True)
        tl.device_print("alone")

    kernel[(1,)]()
    expected = capfd.readouterr().out
    with use_target("cpu"):
        kernel[(1,)]()
    assert "254" in expected and capfd.readouterr().out == expected
