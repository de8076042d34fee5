"""Fixtures for the tests of PyTorch and of libraries."""

import pytest

import tilewright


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

    yield lambda function, **settings: torch.compile(
        function, fullgraph=True, options={"cpu_backend": "triton"}, **settings
    )
    torch.compiler.reset()
