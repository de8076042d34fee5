"""Running programs, for the tests of what is shipped."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
LLVM_TOOLS = Path(subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip())
TILEWRIGHT = Path(sys.executable).with_name("tilewright")


def run(*command, status=0, cwd=None, **variables):
    """What it printed. Keywords set environment variables."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command,
        cwd=cwd,
        env=inherited | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def run_c(folder, source, *arguments, libraries=(), status=0, **variables):
    """Builds a C program against the runtime, with every warning an error, and runs it."""
    (folder / "main.c").write_text(source)
    flags = run(TILEWRIGHT, "info", "--cflags", "--libs").split()
    strict = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    run(LLVM_TOOLS / "clang", *strict, "main.c", *flags, *libraries, cwd=folder)
    return run("./a.out", *arguments, cwd=folder, status=status, **variables)
