#!/usr/bin/env python3
"""Times `stan-ls run` beside stanli and CmdStan on a folder of models.

A model is NAME.stan with NAME.data.json or .csv, or model.stan with data.json. Each engine
samples 4 chains of 1,000 draws with its own default warm-up. stanli takes part if this Python has
it, and CmdStan if --cmdstan names its folder. Each ratio is above 1 where stan-ls is ahead.
"""

import argparse
import importlib
import importlib.util
import json
import math
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import Any

CHAINS = 4


@dataclass(frozen=True)
class Model:
    name: str
    source: Path
    data: Path


@dataclass(frozen=True)
class Seconds:
    to_summary: float
    for_a_gradient: float
    for_an_effective_draw: float


Engine = Callable[[Model, int], Seconds]


def find_models(folder: Path, binary: Path, scratch: Path) -> Iterator[Model]:
    for source in sorted(folder.rglob("*.stan")):
        data = (
            source.with_name("data.json")
            if source.stem == "model"
            else source.with_suffix(".data.json")
        )
        if not data.exists() and source.with_suffix(".data.csv").exists():
            # The peers read no tables.
            data = scratch / data.name
            converted = subprocess.run([binary, "data", source], check=True, capture_output=True)
            data.write_bytes(converted.stdout)
        if data.exists():
            yield Model(
                str(source.relative_to(folder).with_suffix("")).removesuffix("/model"), source, data
            )


def least_ess(sizes: Iterable[Any]) -> float:
    """Over every column that varies, so that each engine is judged on the same ones."""
    return min(
        (size for size in map(float, sizes) if math.isfinite(size) and size > 0), default=1.0
    )


def call_stan_ls(binary: Path, *arguments: object) -> Any:
    command = [str(part) for part in (binary, *arguments, "--format", "json")]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def least_ess_in(report: Any) -> float:
    return least_ess(row["ess_bulk"] for row in report["summary"] if row["name"] != "lp__")


def time_stan_ls(binary: Path, model: Model, seed: int) -> Seconds:
    start = time.perf_counter()
    report = call_stan_ls(binary, "run", model.source, "--data", model.data, "--seed", seed)
    total = time.perf_counter() - start
    gradient = report["seconds"]["sample"] / max(report["gradient_evaluations"], 1)
    return Seconds(total, gradient, total / least_ess_in(report))


def time_stanli(model: Model, seed: int) -> Seconds:
    stanli = importlib.import_module("stanli")
    start = time.perf_counter()
    compiled = stanli.Model(stan_file=str(model.source), data=str(model.data), fast_math=True)
    sampling_start = time.perf_counter()
    fit = compiled.sample(seed=seed, refresh=0)
    sampling = time.perf_counter() - sampling_start
    summary = fit.summary()
    total = time.perf_counter() - start
    # The steps of warm-up are counted in a second run, since saving them would slow the first.
    statistics_by_draw = compiled.sample(seed=seed, refresh=0, save_warmup=True).sampler_stats
    steps = statistics_by_draw[..., stanli.SAMPLER_COLUMNS.index("n_leapfrog__")].sum()
    ess = least_ess(
        size for name, size in zip(summary.names, summary.ess_bulk, strict=True) if name != "lp__"
    )
    return Seconds(total, sampling / steps, total / ess)


def leapfrog_steps(csv: Path) -> int:
    header, *rows = (
        line.split(",", 8) for line in csv.read_text().splitlines() if not line.startswith("#")
    )
    return sum(int(row[header.index("n_leapfrog__")]) for row in rows)


def time_cmdstan(cmdstan: Path, binary: Path, model: Model, seed: int) -> Seconds:
    """Compiling counts. The summary is ours, which flatters CmdStan a little."""
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "model")
        shutil.copy(model.source, program.with_suffix(".stan"))
        outputs = [Path(scratch, f"chain-{chain}.csv") for chain in range(1, CHAINS + 1)]

        def sample(chain: int, output: Path) -> None:
            settings = ["sample", "save_warmup=true", f"id={chain}", "random", f"seed={seed}"]
            files = ["data", f"file={model.data}", "output", f"file={output}", "refresh=0"]
            subprocess.run([program, *settings, *files], check=True, capture_output=True)

        start = time.perf_counter()
        subprocess.run(["make", "-C", cmdstan, program], check=True, capture_output=True)
        sampling_start = time.perf_counter()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(sample, range(1, CHAINS + 1), outputs))
        sampling = time.perf_counter() - sampling_start
        ess = least_ess_in(call_stan_ls(binary, "summary", *outputs))
        total = time.perf_counter() - start
        return Seconds(total, sampling / sum(map(leapfrog_steps, outputs)), total / ess)


def show(label: str, peer: str, ratios: Iterable[float]) -> None:
    print(f"{label[:49]:50}{peer:9}" + "".join(f"{ratio:12.1f}" for ratio in ratios), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("examples"))
    parser.add_argument("--binary", type=Path, default=Path("target/release/stan-ls"))
    parser.add_argument("--cmdstan", type=Path, help="the folder of a built CmdStan")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    peers: dict[str, Engine] = {}
    if importlib.util.find_spec("stanli"):
        peers["stanli"] = time_stanli
    if arguments.cmdstan:
        peers["CmdStan"] = partial(time_cmdstan, arguments.cmdstan, arguments.binary)
    if not peers:
        parser.error("there is nothing to compare with: install stanli, or give --cmdstan")

    print(f"{'model':50}{'peer':9}{'to summary':>12}{'gradient':>12}{'ESS/s':>12}")
    ratios: dict[str, list[list[float]]] = {peer: [] for peer in peers}
    scratch = tempfile.TemporaryDirectory()
    for model in find_models(arguments.folder, arguments.binary, Path(scratch.name)):
        for peer, engine in peers.items():
            try:
                theirs, ours = (
                    engine(model, arguments.seed),
                    time_stan_ls(arguments.binary, model, arguments.seed),
                )
            except (subprocess.CalledProcessError, RuntimeError, ValueError) as error:
                print(
                    f"{model.name[:49]:50}{peer:9}failed: {str(error).splitlines()[0]}", flush=True
                )
                continue
            ratios[peer].append(
                [slow / fast for slow, fast in zip(astuple(theirs), astuple(ours), strict=True)]
            )
            show(model.name, peer, ratios[peer][-1])
    for peer, rows in ratios.items():
        show(
            f"geometric mean of {len(rows)}",
            peer,
            map(statistics.geometric_mean, zip(*rows, strict=True)),
        )


if __name__ == "__main__":
    main()
