"""Unpacks what the back end made, and prints each launch of it."""

import zlib

from tilewright.backends import HostDriver


class TracedDriver(HostDriver):
    kind = "traced"

    def load_binary(self, binary, metadata):
        run = super().load_binary(zlib.decompress(binary), metadata)
        title = "{label}: {name} ({loads} loads)".format(**metadata)
        names = [name for name, _ in metadata["parameters"]]

        def launch(call):
            extents = zip(names, call.extents, strict=True)
            sizes = ", ".join(f"{name}: {end - at} bytes" for name, (at, end) in extents if end)
            print(f"{title} on {call.grid} with {sizes}")
            run(call)

        return launch
