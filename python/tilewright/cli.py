"""The `tilewright` command."""

import argparse
import importlib
import os
import sys
from typing import NoReturn

from . import __version__
from .clients.activation import pass_to_children

# The module whose `main` does each, and what that is.
_COMMANDS = {
    "view": (".profiler.viewer", "print a profile, or draw it on a page"),
    "compile": (".commands.compile", "compile a kernel ahead of time, for C"),
    "info": (".commands.info", "show the targets and drivers that were found"),
}

_RUN_HELP = """\
usage: tilewright run [--target TARGET] (SCRIPT | -m MODULE | -c CODE) [ARGS...]

Runs Python so that `import triton` is Tilewright, in child processes too. What follows the
options below goes to the interpreter as it is.

  --target TARGET  sets TILEWRIGHT_TARGET: cpu, cpu:x86-64-v3, ref, ...
"""


def run(arguments: list[str]) -> NoReturn:
    """Becomes a Python interpreter that finds the `triton` drop-in ahead of any other."""
    environment = dict(os.environ)
    if arguments and arguments[0].startswith("--target="):
        arguments = [*arguments[0].split("=", 1), *arguments[1:]]
    if arguments[:1] == ["--target"] and len(arguments) > 1:
        environment["TILEWRIGHT_TARGET"], arguments = arguments[1], arguments[2:]
    if arguments[:1] in (["-h"], ["--help"]):
        print(_RUN_HELP, end="")
        sys.exit(0)
    if arguments in ([], ["--target"]):
        print(_RUN_HELP, end="", file=sys.stderr)
        sys.exit(2)
    pass_to_children(environment)
    os.execve(sys.executable, [sys.executable, *arguments], environment)


def run_tool() -> NoReturn:
    """Becomes the wheel's copy of the tool that this process was started as."""
    tool = os.path.join(os.path.dirname(__file__), "bin", os.path.basename(sys.argv[0]))
    os.execv(tool, sys.argv)


def main() -> None:
    # argparse would claim the script's own options.
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    if sys.argv[1:2] == ["profile"]:
        run(["-m", "tilewright.profiler.proton", *sys.argv[2:]])
    if sys.argv[1:] and sys.argv[1] in _COMMANDS:
        module = importlib.import_module(_COMMANDS[sys.argv[1]][0], __package__)
        module.main(sys.argv[2:])
        return
    parser = argparse.ArgumentParser(
        prog="tilewright", description="A compiler for kernels written in the Triton language."
    )
    parser.add_argument("--version", action="version", version=f"tilewright {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run Python so that `import triton` is Tilewright")
    commands.add_parser("profile", help="run a script so, and record its kernels")
    for name, (_, summary) in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args()
