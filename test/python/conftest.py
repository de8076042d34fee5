"""Fixtures for all tests. pyproject.toml puts the `triton` drop-in on the path."""

import pytest


@pytest.fixture
def poisoned_memory():
    """Makes `torch.empty` fill its result with NaN or the type's maximum."""
    import torch

    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)
