"""Tilewright under Triton's name. `tilewright run` puts this package on the path.

`triton.X` is the very module `tilewright.X`, so a class is the same under either name.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType

import tilewright
from tilewright import *  # noqa: F403

# The release of Triton whose interface this is. Libraries choose code paths by it.
__version__ = "3.6.0"


def _real_name(name: str) -> str:
    return "tilewright" + name.removeprefix("triton")


def _alias(name: str) -> str:
    return "triton" + name.removeprefix("tilewright")


def _claim_builtins(module: ModuleType) -> None:
    """PyTorch imports a kernel's builtins anew from their `__module__`, if that says `triton`."""
    for name, member in vars(module).items():
        if (
            isinstance(member, FunctionType)
            and hasattr(member, "__triton_builtin__")
            and member.__name__ == name
            and member.__module__.startswith("tilewright.")
        ):
            member.__module__ = _alias(module.__name__)


def _alias_loaded_modules() -> None:
    """Keeps `import` from binding a submodule over an attribute that shadows it on purpose."""
    for name, module in list(sys.modules.items()):
        if name.startswith("tilewright.") and _alias(name) not in sys.modules:
            sys.modules[_alias(name)] = module
            _claim_builtins(module)


class _AliasImporter:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("triton.") or not importlib.util.find_spec(_real_name(name)):
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, placeholder: ModuleType) -> None:
        # `import` returns whatever sys.modules holds afterwards.
        del sys.modules[placeholder.__name__]
        importlib.import_module(_real_name(placeholder.__name__))
        _alias_loaded_modules()


def __getattr__(name: str) -> object:
    return getattr(tilewright, name)


def __dir__() -> list[str]:
    return dir(tilewright)


sys.meta_path.insert(0, _AliasImporter())
_alias_loaded_modules()
