"""Times cmdstanpy, in processor seconds, on the programs that benchmark.R leaves.

Run it with CMDSTAN set.
"""

import logging
import os
from pathlib import Path

import cmdstanpy

logging.disable(logging.WARNING)


def clock() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


print("sample()       compiling  fitting")
for folder in sorted(Path("timed").resolve().iterdir()):
    started = clock()
    model = cmdstanpy.CmdStanModel(stan_file=folder / "model.stan")
    compiled = clock()
    model.sample(str(folder / "data.json"), seed=1, show_progress=False).draws()
    print(f"{folder.name:14} {compiled - started:9.2f} {clock() - compiled:8.2f}")
