"""Random kernels that hold a target to the reference interpreter: `python -m tilewright.fuzz`.

Every float in a generated kernel is an integer small enough for its type, so sums are exact in any
order and targets must agree exactly. No two programs race, and nothing unspecified is computed.
"""
