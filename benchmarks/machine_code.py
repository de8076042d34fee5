"""What a compiled kernel's machine code shows of its cost on a GPU."""

import re
import subprocess
import tempfile
from pathlib import Path

TOOLS = Path(__file__).parents[1] / ".venv/peer/triton/backends/nvidia/bin"
# What a multiprocessor has, by architecture, if not 2,048 threads and 228 KiB.
CAPACITIES = {
    "sm_80": (2048, 164),
    "sm_86": (1536, 100),
    "sm_89": (1536, 100),
    "sm_120": (1536, 100),
}
REGISTERS, MAX_BLOCKS, SYSTEM_BYTES = 1 << 16, 32, 1024


def find_number(pattern: str, text: str) -> int:
    return int(re.search(pattern, text)[1])


def count_main_loop(assembly: str, instruction: str, product: str) -> int:
    """The instructions for a step of the loop with the most products, or else of the longest.

    Cold paths that lie past the branch back do not count. A loop inside another is preferred.
    """
    lines, labels, loops = [], {}, []
    for line in assembly.splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(lines)
        elif re.match(instruction, line):
            lines.append(line)
            if (target := re.search(r"(?:BRA|branch).*?(\.L\w+)", line)) and target[1] in labels:
                loops.append(lines[labels[target[1]] :])
    products = [
        (sum(bool(re.search(product, line)) for line in loop), len(loop))
        for loop in loops
        if len(loop) > 1
    ]
    densest = max(products, key=lambda each: (each[0] / each[1], each[1]), default=(0, 0))
    return densest[1]


def describe_nvidia(kernel) -> dict[str, int]:
    arch = re.search(r"\.target (\w+)", kernel.asm["ptx"])[1]
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        Path(cubin.name).write_bytes(kernel.asm["cubin"])
        usage = subprocess.check_output([TOOLS / "cuobjdump", "-res-usage", cubin.name], text=True)
        # It warns about each file from a newer assembler.
        command = [TOOLS / "nvdisasm", "--print-code", cubin.name]
        sass = subprocess.run(command, text=True, capture_output=True, check=True).stdout
    registers, threads = find_number(r"REG:(\d+)", usage), 32 * kernel.metadata.num_warps
    most_threads, kibibytes = CAPACITIES.get(arch.rstrip("a"), (2048, 228))
    return {
        "registers": registers,
        "spilled": find_number(r"STACK:(\d+)", usage),
        # Registers are given out in eights.
        "resident": min(
            MAX_BLOCKS,
            most_threads // threads,
            REGISTERS // (threads * (-(-registers // 8) * 8)),
            (kibibytes << 10) // (kernel.metadata.shared + SYSTEM_BYTES),
        ),
        "loop": count_main_loop(sass, r"\s+/\*[0-9a-f]+\*/", r"[A-Z]MMA"),
    }


def describe_amd(kernel) -> dict[str, int]:
    text = kernel.asm["amdgcn"]
    return {
        "registers": find_number(r"\.vgpr_count:\s+(\d+)", text),
        "spilled": find_number(r"\.private_segment_fixed_size:\s+(\d+)", text),
        "loop": count_main_loop(text, r"\t[a-z]", r"v_mfma|v_wmma"),
    }
