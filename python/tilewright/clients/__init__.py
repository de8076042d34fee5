"""Adapters for programs that were written against Triton, and use its private names.

The `triton` drop-in installs them. Nothing else in the package depends on this corner.
"""
