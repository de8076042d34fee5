"""Importing this makes `import triton` give Tilewright, as `tilewright run` would have."""

from ..clients.activation import activate

activate()
