#!/usr/bin/env python3
"""Compares modes and approximations with CmdStan's, and the time to a mode with stanli's.

Models are found as benchmark.py finds them. CmdStan and the folder that stands in for it get the
same arguments. Distances are in standard deviations of the posterior that CmdStan's NUTS draws.
"""

import argparse
import csv
import importlib
import json
import math
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmark import Model, call_stan_ls, find_models

SEEDS = range(1, 6)
APPROXIMATIONS = {
    "pathfinder": ["pathfinder"],
    "meanfield": ["variational", "algorithm=meanfield"],
    "fullrank": ["variational", "algorithm=fullrank"],
}
Columns = dict[str, list[float]]


def compile_with(cmdstan: Path, model: Model, folder: Path) -> Path:
    program = folder / model.name / "model"
    program.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(model.source, program.with_suffix(".stan"))
    subprocess.run(["make", "-C", cmdstan, program], check=True, capture_output=True)
    return program


def infer(program: Path, model: Model, method: list[str], seed: int) -> Columns | None:
    """None where the method fails."""
    output = program.with_suffix(".csv")
    rest = ["data", f"file={model.data}", "random", f"seed={seed}", "output", f"file={output}"]
    if subprocess.run([program, *method, *rest], check=False, capture_output=True).returncode:
        return None
    with output.open() as lines:
        columns = zip(*csv.reader(line for line in lines if line[0] != "#"), strict=True)
        return {name: list(map(float, values)) for name, *values in columns}


def parameters_of(program: Path, cmdstan: Path, draws: Columns) -> Columns:
    command = [cmdstan / "bin/stanc", "--info", program.with_suffix(".stan")]
    info = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return {
        name: values
        for name, values in draws.items()
        if name.split(".")[0] in info["parameters"] and min(values) < max(values)
    }


def distance(draws: Columns | None, reference: Columns) -> float:
    """The root mean square error of the parameters' 5%, 50% and 95% quantiles."""
    if draws is None:
        return math.inf
    errors = []
    for name, values in reference.items():
        found, wanted = (statistics.quantiles(it, n=20)[::9] for it in (draws[name], values))
        errors.append(math.dist(found, wanted) / statistics.pstdev(values))
    return math.hypot(*errors) / math.sqrt(3 * len(errors))


def gap_between_modes(programs: Iterable[Path], model: Model, reference: Columns) -> float:
    """The largest among the parameters, between the highest that each program finds."""

    def best(program: Path) -> Columns:
        modes = filter(None, (infer(program, model, ["optimize"], seed) for seed in SEEDS))
        return max(modes, key=lambda mode: mode["lp__"])

    ours, theirs = map(best, programs)
    return max(
        abs(ours[name][0] - theirs[name][0]) / statistics.pstdev(values)
        for name, values in reference.items()
    )


def compare_with_cmdstan(models: list[Model], binary: Path, cmdstan: Path, build: Path) -> None:
    stand_in = build / "stand-in"
    subprocess.run([binary, "cmdstan", stand_in], check=True, capture_output=True)
    headings = "".join(f"{method:>12}{'CmdStan':>9}" for method in APPROXIMATIONS)
    print(f"{'model':44}{'mode':>8}{headings}")
    for model in models:
        ours = compile_with(stand_in, model, build / "stan-ls")
        theirs = compile_with(cmdstan, model, build / "cmdstan")
        draws = infer(theirs, model, ["sample", "num_samples=4000"], seed=1)
        assert draws, f"CmdStan cannot sample {model.name}"
        reference = parameters_of(theirs, cmdstan, draws)
        line = f"{model.name[:43]:44}{gap_between_modes((ours, theirs), model, reference):8.4f}"
        for method in APPROXIMATIONS.values():
            for program, width in (ours, 12), (theirs, 9):
                distances = (distance(infer(program, model, method, it), reference) for it in SEEDS)
                line += f"{statistics.median(distances):{width}.2f}"
        print(line, flush=True)


def processor_seconds(work: Callable[[int], object]) -> float:
    """Of this process and its children: the median over the seeds."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def timed(seed: int) -> float:
        start = clock()
        work(seed)
        return clock() - start

    return statistics.median(map(timed, SEEDS))


def time_modes(model: Model, binary: Path) -> tuple[float, float]:
    """From the source to the mode with the Jacobian, for stan-ls and stanli."""
    stanli = importlib.import_module("stanli")

    def ours(seed: int) -> None:
        files = (model.source, "--data", model.data)
        call_stan_ls(binary, "optimize", *files, "--jacobian", "--seed", seed)

    def theirs(seed: int) -> None:
        stanli.Model(stan_file=str(model.source), data=str(model.data)).optimize(seed=seed)

    return processor_seconds(ours), processor_seconds(theirs)


def compare_with_stanli(models: list[Model], binary: Path) -> None:
    print(f"{'model':60}{'ms':>8}{'stanli':>8}{'ratio':>8}")
    ratios = []
    for model in models:
        ours, theirs = time_modes(model, binary)
        ratios.append(theirs / ours)
        print(f"{model.name[:59]:60}{1e3 * ours:8.1f}{1e3 * theirs:8.1f}{ratios[-1]:8.1f}")
    print(f"{f'geometric mean of {len(ratios)}':76}{statistics.geometric_mean(ratios):8.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("target/release/stan-ls"))
    parser.add_argument(
        "--cmdstan", type=Path, help="a built CmdStan; stanli is the peer without it"
    )
    parser.add_argument("--build", type=Path, default=Path("target/methods"), help="keeps programs")
    arguments = parser.parse_args()

    binary = arguments.binary.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        models = list(find_models(arguments.folder.resolve(), binary, Path(scratch)))
        if arguments.cmdstan:
            compare_with_cmdstan(models, binary, arguments.cmdstan, arguments.build.resolve())
        else:
            compare_with_stanli(models, binary)


if __name__ == "__main__":
    main()
