"""Fixtures for all tests. pyproject.toml puts the `triton` drop-in on the path."""

import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Every run compiles afresh, and leaves the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEWRIGHT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        # Inductor's pool of workers takes longer to start than a test's kernels to compile.
        patch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
        yield


@pytest.fixture(autouse=True)
def seeded_torch():
    """A test draws the same tensors in every run, whichever tests came before it."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture
def poisoned_memory():
    """Makes `torch.empty` fill its result with NaN or the type's maximum."""
    import torch

    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture
def run_script(tmp_path):
    """Runs a file, or text, under `tilewright run`. Keywords set environment variables."""

    def run(script, *args, status=0, **variables):
        if isinstance(script, str):
            (path := tmp_path / "script.py").write_text(textwrap.dedent(script), encoding="utf-8")
            script = path
        result = subprocess.run(
            [sys.executable, "-m", "tilewright", "run", script, *args],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
