"""The target `traced`: `cpu`, with each launch printed."""
