"""Shows the targets and drivers that were found, and why any is unavailable."""

import argparse
import importlib
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from .. import __version__, _runtime
from ..errors import TritonError
from ..runtime.cache import disk_cache

Check = tuple[str, Callable[[], str]]


def _load_compiler() -> str:
    importlib.import_module("tilewright._compiler")
    return "yes"


def _describe_cpu() -> str:
    threads = _runtime.device_properties("cpu", 0).compute_units
    features = re.findall(r" \+(\S+)", _runtime.target_identity("cpu"))
    return f"{threads} threads, with {' '.join(features)}"


def _describe_gpu(kind: str) -> str:
    gpu = _runtime.device_properties(kind, 0)
    return f"{gpu.name}, {gpu.architecture}"


def _list_targets() -> Iterator[tuple[str, list[Check]]]:
    compiles = "compiles", _load_compiler
    yield "cpu", [compiles, ("runs", _describe_cpu)]
    yield "ref", [compiles, ("runs", _load_compiler)]
    yield "sim", [compiles, ("runs", _load_compiler)]
    yield (
        "cuda",
        [
            ("assembles", lambda: _runtime.find_cuda_program("ptxas")),
            ("has math", _runtime.find_libdevice),
            ("runs", lambda: _describe_gpu("cuda")),
        ],
    )
    yield (
        "hip",
        [
            compiles,
            ("has math", lambda: _runtime.find_rocm_library("ocml")),
            ("runs", lambda: _describe_gpu("hip")),
        ],
    )


def _print_row(name: str, text: str) -> None:
    print(textwrap.fill(text, 100, initial_indent=f"{name:14}", subsequent_indent=" " * 14,
                        break_long_words=False, break_on_hyphens=False))  # fmt: skip


def _find_include_directory() -> Path:
    """Inside a wheel's package, or else beside the libraries' directory."""
    libraries = Path(_runtime.library_directory())
    inside = libraries / "include"
    return inside if inside.exists() else libraries.parent / "include"


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="tilewright info", description=__doc__)
    parser.add_argument("--cflags", action="store_true", help="print only the flags that compile C")
    parser.add_argument("--libs", action="store_true", help="print only those that link it")
    args = parser.parse_args(arguments)
    libraries = _runtime.library_directory()
    flags = [f"-I{_find_include_directory()}"] * args.cflags
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lTilewrightRuntime"] * args.libs
    if flags:
        return print(*flags)

    _print_row("tilewright", __version__)
    _print_row("libraries", libraries)
    _print_row("cache", disk_cache().directory or "off")
    for target, checks in _list_targets():
        print(f"\n{target}")
        for name, check in checks:
            try:
                _print_row(f"  {name}", check())
            except (ImportError, OSError, RuntimeError, TritonError, ValueError) as error:
                _print_row(f"  {name}", f"no: {error}")
