"""What `jit` returns under TRITON_INTERPRET=1."""

from .jit import InterpretedFunction

__all__ = ["InterpretedFunction"]
