#!/usr/bin/env python3
"""Rewrites each case's density.json with CmdStan's answers at the points that it holds.

A case is a folder with model.stan and data.json. Where the program has more parameters than the
stored points have coordinates, or there is no density.json yet, seeded numbers fill the points.
"""

import argparse
import json
import math
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
POINTS = 3


def build(cmdstan: Path, case: Path, scratch: Path) -> Path:
    """Without optimisation, which takes far longer than three evaluations."""
    program = Path(tempfile.mkdtemp(dir=scratch), "model")
    shutil.copy(case / "model.stan", program.with_suffix(".stan"))
    options = [f"CMDSTAN_MAIN={scratch / 'evaluate.cpp'}", "O=0", "PRECOMPILED_HEADERS=false"]
    subprocess.run(
        ["make", "-C", cmdstan, *options, program], check=True, stdout=subprocess.DEVNULL
    )
    return program


def evaluate(program: Path, case: Path, points: list[list[float]]) -> list[list[str]]:
    """The words of each line that evaluate.cpp writes."""
    text = " ".join(repr(x) for point in points for x in point)
    output = subprocess.check_output([program, case / "data.json"], input=text, text=True)
    return [line.split() for line in output.splitlines()]


def resized(point: list[float], dimension: int, seed: int) -> list[float]:
    generator = random.Random(seed)
    filler = [round(generator.uniform(-1, 1), 4) for _ in range(dimension)]
    return point[:dimension] + filler[len(point) :]


def bracketed(name: str) -> str:
    """CmdStan's `z.1.2.real` is `z[1,2].real` here."""
    return re.sub(r"(?:\.\d+)+", lambda found: f"[{','.join(found[0].split('.')[1:])}]", name)


def finite(word: str, what: str) -> float:
    if not math.isfinite(number := float(word)):
        raise ValueError(f"{what} is {word}; change the program, or `at` in density.json")
    return int(number) if word.lstrip("-").isdigit() else number


def answers(cmdstan: Path, case: Path, scratch: Path) -> dict[str, Any]:
    source = re.sub(r"//[^\n]*|/\*.*?\*/", "", (case / "model.stan").read_text(), flags=re.DOTALL)
    if re.search(r"_rng\s*\(", source):
        raise ValueError("the program draws random numbers, which stan-ls cannot reproduce")
    stored: list[list[float]] = [[] for _ in range(POINTS)]
    if (case / "density.json").exists():
        stored = [
            point["at"] for point in json.loads((case / "density.json").read_text())["points"]
        ]

    program = build(cmdstan, case, scratch)
    [dimension], names = evaluate(program, case, [])
    if int(dimension) == 0:
        raise ValueError("the program has no parameters")
    points = [resized(point, int(dimension), seed) for seed, point in enumerate(stored)]
    lines = evaluate(program, case, points)[2:]
    results: list[dict[str, Any]] = [
        {
            "at": point,
            "log_density": finite(log_density, "the log density"),
            "gradient": [finite(word, "a derivative") for word in gradient],
        }
        for point, [log_density], gradient in zip(points, lines[0::3], lines[1::3], strict=True)
    ]
    columns = zip(map(bracketed, names), lines[2], strict=True)
    results[0]["values"] = {name: finite(word, name) for name, word in columns}
    return {"up_to_constant": bool(re.search(r"~|_lup[dm]f", source)), "points": results}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cmdstan", type=Path, required=True, help="the folder of a built CmdStan")
    parser.add_argument("cases", type=Path, nargs="*", help="by default, all of them")
    arguments = parser.parse_args()
    cases: list[Path] = arguments.cases or sorted(x.parent for x in HERE.glob("*/*/model.stan"))
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(HERE / "evaluate.cpp", scratch)
        for case in cases:
            try:
                reference = answers(arguments.cmdstan, case, Path(scratch))
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                sys.exit(f"{case}: {error}")
            (case / "density.json").write_text(json.dumps(reference, separators=(",", ":")) + "\n")
            print(case)


if __name__ == "__main__":
    main()
