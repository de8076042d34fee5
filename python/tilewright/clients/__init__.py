"""Adapters for programs that were written against Triton, and use its private names.

The `triton` drop-in installs them. The compiler and the runtime know nothing of them.
"""
