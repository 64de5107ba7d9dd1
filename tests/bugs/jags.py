"""Runs the `jags` on the PATH, through its own script language."""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

CHAINS = 4

Draws = dict[str, list[list[float]]]


def run_script(commands: Iterable[str], scratch: Path) -> None:
    (scratch / "script").write_text("\n".join([*commands, "exit\n"]))
    command = ["jags", "script"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if done.returncode or "error" in done.stderr.lower():
        raise RuntimeError(done.stdout[-300:] + done.stderr)


def read_coda(scratch: Path, chains: int) -> Draws:
    index = [line.split() for line in (scratch / "CODAindex.txt").read_text().splitlines()]
    draws: Draws = defaultdict(list)
    for chain in range(1, chains + 1):
        values = (scratch / f"CODAchain{chain}.txt").read_text().split()[1::2]
        for name, first, last in index:
            draws[name].append([float(value) for value in values[int(first) - 1 : int(last)]])
    return draws


def sample(
    folder: Path,
    names: Iterable[str],
    *,
    warmup: int,
    draws: int,
    thin: int = 1,
    seed: int = 1,
    modules: Iterable[str] = (),
) -> Draws:
    """Each chain's draws for the folder's model.bug, data.R and any inits.R."""
    folder, names = folder.resolve(), list(names)
    inits = "".join(path.read_text() for path in folder.glob("inits.R"))
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        commands = [f"load {module}" for module in modules]
        commands += [f'model in "{folder}/model.bug"', f'data in "{folder}/data.R"']
        commands.append(f"compile, nchains({CHAINS})")
        for chain in range(1, CHAINS + 1):
            generator = f'.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {10 * seed + chain}\n'
            (scratch / f"inits{chain}").write_text(inits + generator)
            commands.append(f'parameters in "inits{chain}", chain({chain})')
        commands += ["initialize", f"update {warmup}"]
        commands += [f"monitor {name}, thin({thin})" for name in names]
        run_script([*commands, f"update {draws * thin}", "coda *"], scratch)
        found = read_coda(scratch, CHAINS)
    return {name: found[name] for name in names}
