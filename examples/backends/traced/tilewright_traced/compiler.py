"""The stages of `cpu`, with one added in front and the last one replaced."""

import zlib
from dataclasses import dataclass

from tilewright.backends import BaseBackend, Options


@dataclass(frozen=True)
class TracedOptions(Options):
    label: str = "trace"


class TracedBackend(BaseBackend):
    builds_on = "cpu"
    options_class = TracedOptions

    @staticmethod
    def supports_target(target):
        return target.backend == "traced"

    def add_stages(self, stages, options):
        def tidy(module, metadata):
            module = module.run_passes("canonicalize,cse")
            metadata["label"] = options.label
            metadata["loads"] = str(module).count("tile.load")
            return module

        stages["tidied"] = tidy
        super().add_stages(stages, options)
        emit = stages["binary"]
        stages["binary"] = lambda module, metadata: zlib.compress(emit(module, metadata))
