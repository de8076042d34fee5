"""`tilewright profile`: runs a script under a profile."""

import argparse
import os
import runpy
import sys
import traceback
from collections.abc import Sequence

from .flags import flags
from .profile import BACKENDS, CONTEXTS, DATA, DEFAULT_PROFILE_NAME, start


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tilewright profile",
        usage="%(prog)s [options] (SCRIPT | pytest) [ARGS...]",
        description="Runs a script as `tilewright run` does, and records its kernels. The "
        "script's own calls to start and finalize profiles are ignored.",
    )
    add = parser.add_argument
    add("-n", "--name", default=DEFAULT_PROFILE_NAME, help="the file, without its extension")
    add("-c", "--context", choices=CONTEXTS, default="shadow", help="named scopes, or call stacks")
    add("-d", "--data", choices=DATA, default="tree", help="sums, or every event")
    add("-k", "--hook", choices=("triton", "none"), default="triton", help="record flops and bytes")
    add("-m", "--mode", help="pcsampling[:interval=MICROSECONDS] times the lines of CPU kernels")
    add("-b", "--backend", choices=BACKENDS, help="instrumentation times scopes in CPU kernels")
    add("--target", help="sets TILEWRIGHT_TARGET")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _is_pytest(program: str) -> bool:
    return os.path.basename(program) == "pytest"


def _execute(command: list[str]) -> None:
    sys.argv = command
    if _is_pytest(command[0]):
        runpy.run_module("pytest", run_name="__main__", alter_sys=True)
        return
    # Python has put the working directory there, for this module's sake.
    sys.path[: not sys.flags.safe_path] = [os.path.dirname(os.path.realpath(command[0]))]
    try:
        runpy.run_path(os.path.abspath(command[0]), run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_name != "<module>":  # Until the script's.
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)


def main(arguments: Sequence[str] | None = None) -> None:
    """The profile is written as the interpreter exits."""
    parser = _make_parser()
    options = parser.parse_args(arguments)
    command = options.command[options.command[:1] == ["--"] :]
    if not command:
        parser.error("expected a script")
    if not _is_pytest(command[0]) and not os.path.exists(command[0]):
        parser.error(f"there is no script {command[0]!r}")
    if options.target:
        os.environ["TILEWRIGHT_TARGET"] = options.target
    try:
        # Better now than after a long run.
        folder = os.path.dirname(options.name) or "."
        os.makedirs(folder, exist_ok=True)
        if not os.access(folder, os.W_OK):
            parser.error(f"cannot write to {folder!r}")
        start(
            options.name,
            context=options.context,
            data=options.data,
            backend=options.backend,
            mode=options.mode,
            hook=None if options.hook == "none" else options.hook,
        )
    except (OSError, ValueError) as error:
        parser.error(str(error))
    flags.command_line = True
    _execute(command)


if __name__ == "__main__":
    main()
