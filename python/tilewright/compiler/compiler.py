"""From a source to a `CompiledKernel`, through the caches."""

import os
import sys
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .. import _runtime, knobs
from .._runtime import Residence
from ..backends.compiler import BaseBackend, GPUTarget, Options
from ..backends.registry import backends
from ..runtime.cache import digest, disk_cache, load_or_make, triton_key
from ..runtime.driver import compiling_for, driver
from .kernel import CompiledKernel, LazyDict
from .sources import ASTSource, IRSource
from .staged import run_stages
from .stages import lower

if TYPE_CHECKING:
    from .._compiler import Module

__all__ = ["ASTSource", "CompiledKernel", "IRSource", "LazyDict", "compile", "make_backend"]

# Lets variants with the same code share it, even where the disk cannot be written.
_by_code_hash: weakref.WeakValueDictionary[str, CompiledKernel] = weakref.WeakValueDictionary()


def make_backend(target: GPUTarget | str) -> BaseBackend:
    """A CPU target without an architecture stands for the active one, if that is on the host."""
    if isinstance(target, str):
        target = GPUTarget.from_name(target)
    elif target.backend == "cpu" and not target.arch:
        active = driver.for_arguments(Residence.HOST).get_current_target()
        target = target if active.backend in ("cuda", "hip") else active
    if not (plugin := backends.find_plugin(target.backend)):
        return BaseBackend(target)
    if not plugin.compiler.supports_target(target):
        raise ValueError(f"{plugin.compiler.__name__} does not support the target '{target.name}'")
    return plugin.compiler(target)


def identify_backend(backend: BaseBackend) -> str:
    """For keys in the disk cache. It covers a plug-in's code, whatever its `hash` does."""
    if not (plugin := backends.find_plugin(backend.target.backend)):
        return backend.hash()
    base = BaseBackend(GPUTarget.from_name(backend.builds_on))
    return digest(backend.target.name, backend.hash(), plugin.fingerprint, base.hash())


def build_for(src: ASTSource | IRSource, target: GPUTarget, options: Options) -> "Module":
    """The source's IR in the `tile` dialect."""
    token = compiling_for.set(target)
    try:
        return src.build(options)
    finally:
        compiling_for.reset(token)


def _find_or_compile(
    src: ASTSource | IRSource, backend: BaseBackend, options: Options, key: str | None
) -> bytes:
    dump_directory = knobs.compilation.dump_dir or ""

    def make() -> bytes:
        keep = ["tile", "ptx"] if isinstance(src, ASTSource) else ["all"]
        start = _runtime.profile_clock()
        module = build_for(src, backend.target, options)
        if type(backend) is BaseBackend:
            image = lower(module, backend.target, options, keep, dump_directory)
        else:
            image = run_stages(module, backend, options, dump_directory)
        _runtime.record_aside(f"compile {_runtime.Artifact(image).name}", start)
        return image

    if key and not dump_directory and not knobs.compilation.always_compile:
        twin = _by_code_hash.get(key)
        return twin.kernel if twin else load_or_make(key, make)
    image = make()
    if key:
        disk_cache().store(key, image)
    return image


def compile(
    src: ASTSource | IRSource | str | os.PathLike[str],
    target: GPUTarget | str | None = None,
    options: Mapping[str, Any] | None = None,
) -> CompiledKernel:
    """Compiles a kernel, or a file of IR, for `target` or else the active one."""
    source = src if isinstance(src, (ASTSource, IRSource)) else IRSource(src)
    backend = make_backend(target or driver.active.get_current_target())
    parsed = backend.parse_options(options or {})
    source_hash, is_portable = source.identify(parsed)
    # A back end in Python may read any option.
    settings = parsed.for_back_end(backend.target) if type(backend) is BaseBackend else vars(parsed)
    code_hash = digest(
        triton_key(), identify_backend(backend), source_hash, settings, parsed.backend_options
    )
    image = _find_or_compile(source, backend, parsed, code_hash if is_portable else None)
    kernel = CompiledKernel(
        source, image, backend.target, parsed, code_hash, digest(code_hash, parsed)
    )
    _by_code_hash.setdefault(code_hash, kernel)
    if parsed.remarks:
        for remark in kernel.remarks:
            print(remark, file=sys.stderr)
    return kernel
