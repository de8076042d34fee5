"""Launches from Python through the HIP driver, against the stand-in for its library."""

import textwrap

from test_cuda_driver import PRELUDE, STAND_IN


def test_launches_follow_the_current_device_and_stream(run_script):
    body = """
        @triton.jit
        def copy(x, y, out, n):
            tl.static_assert(tl.target_info.is_hip())

        x, out = OnGpu(), OnGpu()
        out.array[:] = 0
        for device in 1, 0:
            play_torch(device, 70)
            kernel = copy[(2,)](x, x, out, 3, num_warps=2, waves_per_eu=2, kpack=2)
        assert kernel.metadata.target.name == "hip:gfx942" and kernel.asm["hsaco"][1:4] == b"ELF"
        assert out.array[:4].tolist() == [0, 1, 2, 0]
        assert triton.testing.do_bench(lambda: None, 1, 1) == 2
    """
    result = run_script(
        PRELUDE + textwrap.dedent(body),
        TILEWRIGHT_LIBCUDA="/missing",
        TILEWRIGHT_LIBHIP=STAND_IN.with_name("libstand-in-hip.so"),
        TILEWRIGHT_TARGET="",
    )
    assert result.stdout.splitlines() == [
        f"copy[2, 1, 1] of 128 threads, 0 bytes, on device {device} in stream {70 + device}"
        for device in (1, 0)
    ]
