"""Times cmdstanpy from source to draws, on the programs that benchmark.R leaves.

The arguments are the folders of stan-ls and of CmdStan. CmdStan's compiling is not repeated.
"""

import logging
import sys
import time
from pathlib import Path

import cmdstanpy

logging.disable(logging.WARNING)


def seconds(installation: str, folder: Path, **files: Path) -> float:
    cmdstanpy.set_cmdstan_path(installation)
    started = time.perf_counter()
    model = cmdstanpy.CmdStanModel(**files)
    model.sample(str(folder / "data.json"), seed=1, show_progress=False).draws()
    return time.perf_counter() - started


print("sample()        stan-ls  CmdStan  compiling  ratio  with compiling")
for folder in sorted(Path("timed").resolve().iterdir()):
    ours = seconds(sys.argv[1], folder, stan_file=folder / "model.stan")
    theirs = seconds(sys.argv[2], folder, exe_file=folder / "compiled")
    compiling = float((folder / "seconds").read_text())
    times = f"{folder.name:14} {ours:7.2f}s {theirs:7.2f}s {compiling:9.1f}s"
    print(f"{times} {theirs / ours:6.1f} {(theirs + compiling) / ours:15.1f}")
