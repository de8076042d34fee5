"""The nominal limits of GPUs. Clock rates are in kilohertz, as profiles have them."""

# Of dense 16-bit products, for each multiprocessor and cycle.
_FLOPS_PER_CYCLE = {
    "CUDA": {"80": 2048, "86": 1024, "89": 1024, "90": 4096, "100": 8192},
    "HIP": {"gfx90a": 1024, "gfx942": 2048, "gfx950": 4096},
}
# AMD's clock rates do not tell how often their memory transfers.
_AMD_BYTES_PER_SECOND = {"gfx90a": 1.6e12, "gfx942": 5.3e12, "gfx950": 8e12}


def max_flops(device_type: str, arch: str, width: int, num_sms: int, clock_rate: float) -> float:
    """Flops a second on operands of `width` bits, taken to double each time that halves."""
    if arch not in _FLOPS_PER_CYCLE.get(device_type, {}):
        raise ValueError(f"the peak of {device_type} {arch} is not known")
    return _FLOPS_PER_CYCLE[device_type][arch] * num_sms * clock_rate * 1e3 * 16 / width


def max_bps(device_type: str, arch: str, bus_width: int, memory_clock_rate: float) -> float:
    """Bytes a second, to or from the device's memory."""
    if device_type == "CUDA":
        return bus_width / 8 * 2 * memory_clock_rate * 1e3
    if arch not in _AMD_BYTES_PER_SECOND:
        raise ValueError(f"the bandwidth of {device_type} {arch} is not known")
    return _AMD_BYTES_PER_SECOND[arch]
