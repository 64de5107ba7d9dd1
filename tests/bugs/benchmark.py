#!/usr/bin/env python3
"""Effective draws in a processor second, for `stan-ls run` and for JAGS.

Each folder holds model.bug, data.R, a posterior.json whose keys are the elements to judge, and any
inits.R that JAGS needs. Each engine runs 4 chains, from its start to its last output. The measure
is the least bulk effective size among those elements, by `stan-ls summary` for both.
"""

import argparse
import json
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jags

Rows = list[dict[str, Any]]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    return work(), spent() - before


def summary(binary: Path, *arguments: object) -> Rows:
    command = [binary, *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["summary"]


def summarise_jags(binary: Path, draws: jags.Draws) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{chain}.csv") for chain in range(jags.CHAINS)]
        heading = ",".join(f"x.{column + 1}" for column in range(len(draws)))
        for chain, file in enumerate(files):
            rows = zip(*(chains[chain] for chains in draws.values()))
            file.write_text("\n".join([heading, *(",".join(map(str, row)) for row in rows), ""]))
        return summary(binary, "summary", *files)


def least_size(rows: Rows) -> float:
    """An element that never varies has none."""
    return min(row["ess_bulk"] for row in rows if isinstance(row["ess_bulk"], float | int))


def compare(folder: Path, options: argparse.Namespace) -> float:
    names, draws = json.loads((folder / "posterior.json").read_text()), options.draws
    files = [folder / "model.bug", "--data", folder / "data.R"]
    rows, our_seconds = timed(
        lambda: summary(options.bin, "run", *files, "--draws", draws, "--seed", options.seed)
    )
    chains, their_seconds = timed(
        lambda: jags.sample(folder, names, warmup=1000, draws=draws, seed=options.seed)
    )
    ours = least_size([row for row in rows if row["name"] in names]) / our_seconds
    theirs = least_size(summarise_jags(options.bin, chains)) / their_seconds
    print(
        f"| {folder.name} | {our_seconds:.2f} | {their_seconds:.2f} "
        f"| {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |",
        flush=True,
    )
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--bin", type=Path, default="target/release/stan-ls")
    parser.add_argument("--draws", type=int, default=2500, help="in each chain")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Model | Seconds | JAGS's | Effective draws a second | JAGS's | Ratio |")
    print("|---|---:|---:|---:|---:|---:|")
    ratios = {folder.name: compare(folder, options) for folder in options.folders}
    worst = min(ratios, key=ratios.__getitem__)
    mean = statistics.geometric_mean(ratios.values())
    print(f"\nGeometric mean {mean:.1f}; worst {ratios[worst]:.2f}, for {worst}")


if __name__ == "__main__":
    main()
