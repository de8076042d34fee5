"""The profiler's state, as far as Python needs to know it."""

from dataclasses import dataclass


@dataclass
class ProfilerFlags:
    # Whether any profile is open, active or not.
    profiling_on: bool = False
    # Whether `tilewright profile` owns the process's one profile.
    command_line: bool = False


flags = ProfilerFlags()
