"""Launches share PyTorch's threads, and survive a fork."""

PRELUDE = """
import os, signal, time
import numpy as np

def make_check():
    import triton
    import triton.language as tl

    @triton.jit
    def double(x, BLOCK: tl.constexpr):
        offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(x + offsets, 2 * tl.load(x + offsets))

    def check():
        x = np.arange(1 << 20, dtype=np.int32)
        double[(1024,)](x, 1024)
        np.testing.assert_array_equal(x, 2 * np.arange(1 << 20))

    return check

def count_pool_threads():
    names = [open(f"/proc/self/task/{task}/comm").read() for task in os.listdir("/proc/self/task")]
    return names.count("tilewright\\n")

def in_child(body):
    if (child := os.fork()) == 0:
        signal.alarm(100)
        body()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def test_launches_borrow_openmp_but_not_in_a_child(run_script):
    script = """
import torch
torch.set_num_threads(3)
torch.ones(1 << 22).sum()

def alone():
    make_check()()
    assert count_pool_threads() == 2

in_child(alone)  # Tilewright is first loaded after the fork.
make_check()()
assert count_pool_threads() == 0
in_child(alone)
"""
    run_script(PRELUDE + script, TILEWRIGHT_NUM_THREADS=3)
