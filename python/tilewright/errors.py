"""The base of Tilewright's own exceptions."""


class TritonError(Exception):
    """Something is wrong with a kernel, or with its launch."""
