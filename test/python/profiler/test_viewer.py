"""`tilewright view`, on profiles with known numbers and on real ones."""

import html
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import triton.profiler as proton
from profiles import launch
from triton.profiler import viewer

PEER = Path(sys.prefix, "peer")

# Its limits are 100 TFLOP/s on 16 bits, and 1 TB/s.
GPU = {
    "arch": "80",
    "num_sms": 50,
    "clock_rate": 976_562,
    "memory_clock_rate": 1_000_000,
    "bus_width": 4000,
}


def node(name, *children, **metrics):
    return {"frame": {"name": name, "type": "function"}, "metrics": metrics, "children": children}


def kernel(name, milliseconds, count=1, **metrics):
    place = {"device_type": "CUDA", "device_id": "0", "time (ns)": milliseconds * 10**6}
    return node(name, count=count, **place, **metrics)


def save(path, *children):
    root = node("ROOT", *children, **{"time (ns)": 0}, count=0, flops16=0, bytes=0, num_samples=0)
    Path(path).write_text(json.dumps([root, {"CUDA": {"0": GPU}}]))


@pytest.fixture(autouse=True)
def example(isolated):
    save(
        "a.hatchet",
        node(
            "forward",
            kernel("matmul", 6, 2, flops16=3 * 10**11, bytes=6 * 10**8),
            kernel("add", 2, 4, flops16=2 * 10**8, bytes=18 * 10**8),
            node("__proton_launch_metadata", kernel("sum", 50)),
        ),
        node("/src/train.py:7@step", kernel("add", 2), **{"cpu_time (ns)": 3 * 10**6}),
        node("empty"),
    )


@pytest.fixture
def view(capsys):
    """The lines that it prints, without their padding."""

    def run(*arguments, file="a.hatchet"):
        viewer.main([*arguments, file])
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return run


def names(lines):
    return [line.split()[-1] for line in lines[1:]]


def test_the_default_columns(view):
    assert view() == [
        "time/ms time/% count avg_time/us gflop/s gbyte/s util bound cpu_time/ms name",
        "10.000 100.000 7 1428.571 30020.000 240.000 ROOT",
        "8.000 80.000 6 1333.333 37525.000 300.000 ├─ forward",
        "6.000 60.000 2 3000.000 50000.000 100.000 0.500 compute │ ├─ matmul",
        "2.000 20.000 4 500.000 100.000 900.000 0.900 memory │ └─ add",
        "2.000 20.000 1 2000.000 3.000 └─ train.py:7@step",
        "2.000 20.000 1 2000.000 └─ add",
    ]
    assert view("-m", "TIME,tflop16/s,bytes/%")[3] == "6000000 50.000 25.000 │ ├─ matmul"
    assert {"- time", "- flops16", "- cpu_time"} < {*view("-l")}


def test_filters(view):
    assert names(view("-i", "mat")) == ["ROOT", "forward", "matmul"]
    assert names(view("-i", ".*step", "-f", "function_line")) == ["ROOT", "7@step", "add"]
    assert names(view("-e", "forward", "-f", "file_function")) == ["ROOT", "train.py@step", "add"]
    assert names(view("-m", "util", "-t", "0.6")) == ["ROOT", "forward", "add"]
    assert names(view("-d", "1", "-f", "full")) == ["ROOT", "forward", "/src/train.py:7@step"]
    ranked = view("-m", "count", "--print-sorted")[-5:]
    assert ranked[:3] == ["6 forward", "4 add", "2 matmul"]


def test_a_comparison(view):
    save("b.hatchet", node("forward", kernel("matmul", 3), kernel("fused", 1)))
    assert view("-m", "time/ms", "--diff-profile", "a.hatchet", "-e", "/", file="b.hatchet")[
        1:
    ] == [
        "-6.000 (-60%) ROOT",
        "-4.000 (-50%) └─ forward",
        "-3.000 (-50%) ├─ matmul",
        "+1.000 ├─ fused",
        "-2.000 (-100%) └─ add",
    ]


def test_lines_share_their_kernels_time(capsys):
    Path("k.py").write_text("first()\n    second()\n")
    sampled = kernel("k", 8, num_samples=1)
    sampled["children"] = [node("k.py:2@k", num_samples=6), node("k.py:1@k", num_samples=1)]
    save("b.hatchet", sampled)
    viewer.print_tree(*viewer.parse(["time/ms"], "b.hatchet"))
    assert capsys.readouterr().out.splitlines()[2:] == [
        "  8.000  └─ k",
        "  1.000     ├─ k.py:1@k  first()",
        "  6.000     └─ k.py:2@k  second()",
    ]


def test_an_empty_profile(view):
    proton.finalize(proton.start("a"))
    assert view() == ["The profile is empty."]
    assert "No kernel ran" in Path(*view("--html")).read_text("utf-8")


@pytest.mark.parametrize(
    ("damage", "arguments", "message"),
    [
        (lambda text: text[:200], [], "it is truncated"),
        (lambda text: "", [], "it is truncated"),
        (lambda text: "[1, 2]", [], "not a profile"),
        (lambda text: text.replace('"matmul"', "5"), [], "not a profile"),
        (lambda text: "[" * 100_000, [], "nested too deeply"),
        (lambda text: '[{"tilewright": {"version": 2}}]', [], "format version 2"),
        (str, ["--diff-profile", "absent"], "cannot read 'absent': No such file"),
        (str, ["-m", "watts"], "no metric 'watts'"),
        (str, ["-i", "("], "no regular expression"),
        (str, ["--html=absent/page.html"], "cannot write 'absent/page.html'"),
        (str, ["--html=a.hatchet"], "would replace the profile"),
    ],
)
def test_bad_input_gets_a_message(view, capsys, damage, arguments, message):
    Path("a.hatchet").write_text(damage(Path("a.hatchet").read_text()))
    with pytest.raises(SystemExit, match="1"):
        view(*arguments)
    assert message in capsys.readouterr().err


MARKUP = "</title></svg><img src=x onerror=\"document.title='run'\"> $tree 行 &amp;"


@pytest.fixture
def recorded():
    proton.start("real", hook="triton")
    with proton.cpu_timed_scope("outer", {"items": 3, "label": "text"}):
        launch(3, n=5000)
        with proton.scope(MARKUP, {"items": 4, "flops32": 1000, "bytes": 10}):
            launch(2)
    proton.finalize()


def test_protons_viewer_prints_the_same_totals(view, recorded):
    metrics = "time/us,count,flops32,bytes,items,gbyte/s,avg_time/us"
    theirs = subprocess.run(
        [sys.executable, "-m", "triton.profiler.viewer", "-m", metrics, "real.hatchet"],
        env=os.environ | {"PYTHONPATH": str(PEER)},
        capture_output=True,
        text=True,
    )
    assert theirs.returncode == 0, theirs.stderr
    plain = re.sub(r"\x1b\[[\d;]*m", "", theirs.stdout)
    ours = view("-m", metrics, file="real.hatchet")
    for name in ("ROOT", "outer"):
        found, expected = (
            next(re.findall(r"[\d.]+", line) for line in lines if line.endswith(name))
            for lines in (ours, plain.splitlines())
        )
        assert [*map(float, found)] == pytest.approx([*map(float, expected)], abs=0.0011)
        assert len(found) == 7


def test_the_page_in_a_browser(view, recorded, tmp_path):
    assert view("--html", file="real.hatchet") == ["real.html"]
    page = Path("real.html").read_text("utf-8")
    assert "default-src 'none'" in page and "http" not in page.replace("http-equiv", "")
    # Appended to the page, it reports what the browser has made of it.
    probe = """<script>
    const all = (selector) => [...document.querySelectorAll(selector)];
    const widths = () => all("#flames button").map((each) => each.offsetWidth);
    const before = widths();
    all("#flames button").at(-1).click();
    document.body.textContent = JSON.stringify({
      title: document.title, images: all("img").length, before, after: widths(),
      frames: all("#flames button").map((each) => each.textContent),
      points: all("svg .point title").map((each) => each.textContent),
      labels: all("svg .label").map((each) => each.textContent),
    });
    </script>"""
    Path("probed.html").write_text(page.replace("</body>", probe), "utf-8")
    options = "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}/data"
    browser = subprocess.run(
        ["chromium-headless-shell", *options, "--dump-dom", (tmp_path / "probed.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
    )
    assert browser.returncode == 0, browser.stderr
    seen = json.loads(html.unescape(re.search(r"<body>(.*?)</body>", browser.stdout, re.S)[1]))
    assert (seen["title"], seen["images"]) == ("real.hatchet", 0)
    assert sorted(seen["frames"]) == sorted(["ROOT", "outer", "double", MARKUP, "double"])
    assert sorted(seen["points"]) == [MARKUP, "double"]
    assert seen["before"][-1] < seen["before"][0] == pytest.approx(seen["after"][-1], abs=2)
    assert re.fullmatch(r"32-bit: [\d,]+ GFLOP/s", seen["labels"][0])
    assert re.fullmatch(r"[\d,]+ GB/s in 256 MiB", seen["labels"][-1])
