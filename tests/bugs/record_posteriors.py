#!/usr/bin/env python3
"""Records JAGS's posterior for each folder named, as bands in its posterior.json.

The keys of posterior.json say which elements to record, so a new folder starts with one such as
{"sigma": {}, "beta[2]": {}}. JAGS runs until each element has 2,000 effective draws.
"""

import json
import math
import statistics
import sys
from pathlib import Path

import jags

DRAWS = 2500
BATCH = 125
ENOUGH = 2000
# The quantiles of a run with 1,000 effective draws all but always lie between these of JAGS.
BANDS = {"q5": (0.02, 0.09), "q50": (0.43, 0.57), "q95": (0.91, 0.98)}


def effective_draws(chains: list[list[float]]) -> float:
    """Of being below the median, by the spread of batches, so that heavy tails do no harm."""
    median = statistics.median(value for chain in chains for value in chain)
    shares = [
        sum(value <= median for value in chain[start : start + BATCH]) / BATCH
        for chain in chains
        for start in range(0, DRAWS, BATCH)
    ]
    share, spread = statistics.fmean(shares), statistics.variance(shares)
    return len(shares) * share * (1 - share) / spread if spread else math.inf


def bands(chains: list[list[float]]) -> dict[str, list[float]]:
    ordered = sorted(value for chain in chains for value in chain)
    return {
        quantile: [ordered[round(share * len(ordered))] for share in shares]
        for quantile, shares in BANDS.items()
    }


def record(folder: Path) -> None:
    answers = folder / "posterior.json"
    names, thin = json.loads(answers.read_text()), 2
    while True:
        draws = jags.sample(folder, names, warmup=1000 + 100 * thin, draws=DRAWS, thin=thin)
        least = min(map(effective_draws, draws.values()))
        if least >= ENOUGH:
            break
        thin = math.ceil(1.3 * thin * ENOUGH / least)
    rows = (f'  "{name}": {json.dumps(bands(chains))}' for name, chains in draws.items())
    answers.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    print(f"{folder}: {least:.0f} effective draws, from every {thin}th")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record(Path(argument))
