"""Fixtures for the tests of PyTorch and of libraries."""

import pytest

import tilewright


@pytest.fixture(autouse=True, scope="package")
def private_inductor_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        patch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
        yield


@pytest.fixture
def launches():
    """The names of the kernels that run during a test."""
    names = []

    def record(metadata):
        names.append(metadata.get()["name"])

    tilewright.knobs.runtime.launch_enter_hook.add(record)
    yield names
    tilewright.knobs.runtime.launch_enter_hook.remove(record)


@pytest.fixture
def compile_with_us():
    import torch

    torch.manual_seed(0)
    yield lambda function, **settings: torch.compile(
        function, fullgraph=True, options={"cpu_backend": "triton"}, **settings
    )
    torch.compiler.reset()
