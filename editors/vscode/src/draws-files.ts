// Which files of a folder a new set of draws may replace.

export interface Clashes {
  /** Draws that stan-ls saved for a model of this name, whatever their chain. */
  earlier: string[];
  /** Other files that have a name which the new draws need. */
  foreign: string[];
}

/** stan-ls names itself within this much of the top of a file of draws. */
const HEAD_BYTES = 4096;

export async function findClashes(
  wanted: string[],
  present: string[],
  read: (name: string) => PromiseLike<Uint8Array>,
): Promise<Clashes> {
  // An earlier run may have had more chains, which would pass for part of this one.
  const kinds = new Set(wanted.map(withoutChain));
  const clashes: Clashes = { earlier: [], foreign: [] };
  for (const name of present) {
    // Some file systems take `Sales_1.csv` for `sales_1.csv`.
    const isNeeded = wanted.some((other) => other.toLowerCase() === name.toLowerCase());
    if (kinds.has(withoutChain(name)) && (await isOurs(name, read))) {
      clashes.earlier.push(name);
    } else if (isNeeded) {
      clashes.foreign.push(name);
    }
  }
  return clashes;
}

function withoutChain(name: string): string {
  return name.replace(/_\d+(?=(\.csv|_config\.json)$)/, "_0");
}

async function isOurs(
  name: string,
  read: (name: string) => PromiseLike<Uint8Array>,
): Promise<boolean> {
  try {
    const [bytes, decoder] = [await read(name), new TextDecoder()];
    if (name.endsWith(".csv")) {
      const head = decoder.decode(bytes.subarray(0, HEAD_BYTES));
      return /^(#.*\r?\n)+# generator = stan-ls /.test(head);
    }
    // CmdStan's settings have the same name, and more under `output`.
    const { stan_major_version, output } = JSON.parse(decoder.decode(bytes));
    const file = name.replace(/_config\.json$/, ".csv");
    return Boolean(stan_major_version) && JSON.stringify(output) === JSON.stringify({ file });
  } catch {
    return false;
  }
}
