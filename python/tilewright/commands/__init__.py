"""The subcommands of `tilewright` that have no other home."""
