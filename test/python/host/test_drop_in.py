"""`tilewright run`, and the `triton` package that it supplies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tilewright


def test_triton_is_tilewright_in_children_too(run_script):
    script = """
        import importlib.metadata, importlib.util, subprocess, sys
        import triton.runtime.driver
        import triton.language.extra.cuda.libdevice
        from triton.runtime.jit import JITFunction
        from triton.tools.tensor_descriptor import TensorDescriptor
        import tilewright

        assert JITFunction is tilewright.JITFunction is triton.JITFunction
        assert triton.language is tilewright.language is sys.modules["triton.language"]
        assert triton.runtime.driver.active is tilewright.runtime.driver.active
        assert importlib.util.find_spec("triton").name == "triton"
        assert importlib.util.find_spec("triton.absent") is None
        print(triton.__version__, importlib.metadata.version("triton"), sys.argv[1:], flush=True)
        if sys.argv[1:]:
            subprocess.run([sys.executable, __file__], check=True)
    """
    assert run_script(script, "--help").stdout == "3.6.0 3.6.0 ['--help']\n3.6.0 3.6.0 []\n"


def test_every_top_level_name_of_triton_exists():
    peer = Path(sys.prefix, "peer")
    code = "import triton; print(triton.__file__, *triton.__all__)"
    environment = os.environ | {"PYTHONPATH": str(peer)}
    listing = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert listing.startswith(str(peer)), "run utils/setup --dev"
    assert set(listing.partition(".py ")[2].split()) <= set(tilewright.__all__)


def test_installing_shadows_nothing():
    code = "import tilewright, importlib.util as u; print(u.find_spec('triton'))"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    assert b"dropin" not in subprocess.check_output([sys.executable, "-c", code], env=environment)


@pytest.mark.parametrize(
    "arguments, status, text",
    [
        (["run", "-c", "raise SystemExit(5)"], 5, ""),
        (
            ["run", "--target=ref", "-c", "import os; print(os.getenv('TILEWRIGHT_TARGET'))"],
            0,
            "ref",
        ),
        (["run", "absent.py"], 2, "absent.py"),
        (["run"], 2, "usage: tilewright run"),
        (["walk"], 2, "invalid choice"),
    ],
)
def test_command_line(arguments, status, text):
    command = [sys.executable, "-m", "tilewright", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status and text in result.stdout + result.stderr


def test_torch_compile_keeps_working(run_script):
    script = """
        import torch, triton, triton.language as tl
        from triton.language.extra.libdevice import tanh

        @triton.jit
        def kernel(x, out, N: tl.constexpr):
            i = tl.program_id(0) * N + tl.arange(0, N)
            tl.store(out + i, tanh(tl.load(x + i)))

        def function(x):
            kernel[(8,)](2 * x, out := torch.empty_like(x), N=32)
            return torch.softmax(out, dim=-1).sum(dim=0)

        x = torch.randn(8, 32)
        torch.testing.assert_close(torch.compile(function, fullgraph=True)(x), function(x))
        import tilewright
        from torch._inductor.runtime import triton_compat
        print(triton_compat.JITFunction is tilewright.JITFunction)
    """
    assert run_script(script).stdout == "True\n"
