"""`tilewright view`: reads profiles, Proton's included."""

from .command import main
from .table import parse
from .text import print_tree
from .tree import ProfileError

__all__ = ["ProfileError", "main", "parse", "print_tree"]
