"""Small graphs, one for each kind of kernel that Inductor generates for common models."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F

LAST = torch.channels_last


class Graph(NamedTuple):
    group: str
    function: Callable[..., Any]
    make_inputs: Callable[[], list[torch.Tensor]]


def normal(*shapes: tuple[int, ...]) -> Callable[[], list[torch.Tensor]]:
    return lambda: [torch.randn(shape) for shape in shapes]


def images(*shape: int, layout: torch.memory_format = LAST, statistics: int = 0) -> Any:
    """A batch of images, and that many positive numbers for each channel."""
    return lambda: [
        torch.randn(shape).contiguous(memory_format=layout),
        *(torch.rand(shape[1]) + 0.5 for _ in range(statistics)),
    ]


def planes(*shape: int, statistics: int = 0) -> Any:
    return images(*shape, layout=torch.contiguous_format, statistics=statistics)


def batch_norm(x: torch.Tensor, *statistics: torch.Tensor) -> torch.Tensor:
    return F.batch_norm(x, *statistics).relu()


def moments(x: torch.Tensor) -> Any:
    return torch.var_mean(x, (0, 2, 3), correction=0)


def rotate(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    first, second = x.chunk(2, dim=-1)
    return x * cos + torch.cat((-second, first), dim=-1) * sin


def to_last(x: torch.Tensor) -> torch.Tensor:
    return x.contiguous(memory_format=LAST)


def max_pool(x: torch.Tensor) -> torch.Tensor:
    return F.max_pool2d(x, 3, 2, 1)


def look_up() -> list[torch.Tensor]:
    return [torch.randint(8192, (4, 256)), torch.randn(8192, 768), torch.randn(256, 768)]


GRAPHS = {
    "bias_gelu": Graph(
        "flat", lambda x, b: F.gelu(x + b, approximate="tanh"), normal((512, 3072), (3072,))
    ),
    "scale_odd_rows": Graph(
        "flat", lambda x, r, c: x * r + c, normal((4000, 250), (4000, 1), (250,))
    ),
    "batch_norm_nhwc": Graph("flat", batch_norm, images(8, 64, 56, 56, statistics=4)),
    "batch_norm_nchw": Graph("flat", batch_norm, planes(8, 64, 56, 56, statistics=4)),
    "batch_norm_7x7": Graph("flat", batch_norm, planes(32, 512, 7, 7, statistics=4)),
    "max_pool_nhwc": Graph("flat", max_pool, images(4, 64, 112, 112)),
    "max_pool_nchw": Graph("flat", max_pool, planes(4, 64, 112, 112)),
    "split_heads": Graph(
        "flat", lambda x: x.transpose(1, 2).contiguous(), normal((4, 512, 12, 64))
    ),
    "rope": Graph("flat", rotate, normal((4, 12, 512, 64), (512, 64), (512, 64))),
    "pad": Graph("flat", lambda x: F.pad(x, (1, 1, 1, 1)), planes(8, 64, 56, 56)),
    "upsample": Graph("flat", lambda x: F.interpolate(x, scale_factor=2), planes(4, 64, 40, 40)),
    "embedding": Graph("flat", lambda i, table, p: F.embedding(i, table) + p, look_up),
    "transpose": Graph("tiled", lambda x, y: x.T + y, normal((1000, 1200), (1200, 1000))),
    "image_to_nhwc": Graph("tiled", to_last, planes(8, 3, 224, 224)),
    "filter_to_nhwc": Graph("tiled", to_last, planes(512, 256, 3, 3)),
    "features_to_nhwc": Graph("tiled", to_last, planes(8, 64, 56, 56)),
    "layer_norm": Graph(
        "reduction",
        lambda x, w, b: F.layer_norm(x, (768,), w, b),
        normal((2048, 768), (768,), (768,)),
    ),
    "layer_norm_long": Graph(
        "reduction",
        lambda x, w, b: F.layer_norm(x, (5120,), w, b),
        normal((256, 5120), (5120,), (5120,)),
    ),
    "softmax": Graph("reduction", lambda x: x.softmax(-1), normal((96, 128, 128))),
    "log_softmax_long": Graph("reduction", lambda x: x.log_softmax(-1), normal((32, 50257))),
    "argmax_long": Graph("reduction", lambda x: x.argmax(-1), normal((32, 50257))),
    "total": Graph("reduction", lambda x: x.square().sum(), normal((2000, 1000))),
    "column_sum": Graph("reduction", lambda x: x.sum(0), normal((2048, 768))),
    "moments_nhwc": Graph("reduction", moments, images(8, 64, 56, 56)),
    "moments_nchw": Graph("reduction", moments, planes(8, 64, 56, 56)),
    "average_pool_nhwc": Graph("reduction", lambda x: x.mean((2, 3)), images(64, 512, 7, 7)),
    "average_pool_nchw": Graph("reduction", lambda x: x.mean((2, 3)), planes(64, 512, 7, 7)),
}
