#!/usr/bin/env python3
"""Records JAGS's answer after the `=>` of each case in the folder `vocabulary`."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import jags

FOLDER = Path(__file__).with_name("vocabulary")
INPUTS = (FOLDER / "inputs.txt").read_text()


def monitored(name: str, relation: str, data: str) -> float:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "model.bug").write_text(f"model {{\n{INPUTS}{relation}\nb ~ dnorm(0, 1)\n}}\n")
        (folder / "data.R").write_text(data + "\n")
        return jags.sample(folder, [name], warmup=0, draws=1, modules=["dic"])[name][0][0]


def value(expression: str) -> str:
    """JAGS prints six digits, so it is asked again for what they leave over."""
    rounded = monitored("result", f"result <- {expression}", "a <- 0")
    rest = monitored("result", f"result <- ({expression}) - ({rounded})", "a <- 0")
    return f"{rounded + rest:.12g}"


def change(case: str) -> str:
    distribution, outcome = case.split(" at ")
    before, after = (
        monitored("deviance", f"y ~ {distribution}", f"a <- {a}\ny <- {outcome}") for a in (0, 0.1)
    )
    return f"{(before - after) / 2:.6g}"


def record(path: Path, answer: Callable[[str], str]) -> None:
    heading, *lines = path.read_text().splitlines()
    cases = (line.split("=>")[0].strip() for line in lines)
    path.write_text("\n".join([heading, *(f"{case} => {answer(case)}" for case in cases), ""]))


if __name__ == "__main__":
    record(FOLDER / "functions.txt", value)
    record(FOLDER / "densities.txt", change)
