// Finds the stan-ls executable.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const FILE_NAME = process.platform === "win32" ? "stan-ls.exe" : "stan-ls";

export interface Places {
  /** The value of `stan.serverPath`. */
  setting: string;
  extensionFolder: string;
  /** Where a relative setting starts. An untrusted workspace has none. */
  trustedFolder: string | undefined;
  searchPath: string;
}

/**
 * The answer is absolute, since Windows looks for a bare name in the working directory first, and
 * that is the workspace.
 */
export function findExecutable(places: Places): string {
  const found = candidates(places).filter(path.isAbsolute).find(isExecutable);
  if (found) {
    return found;
  }
  throw new Error(
    places.setting
      ? `The setting stan.serverPath names ${places.setting}, which is not an executable file.`
      : "stan-ls is not on the PATH. Install it, or give its path in the setting stan.serverPath.",
  );
}

function candidates({ setting, extensionFolder, trustedFolder, searchPath }: Places): string[] {
  const onSearchPath = (name: string) =>
    searchPath.split(path.delimiter).map((folder) => path.join(folder, name));
  if (!setting) {
    return [path.join(extensionFolder, "bin", FILE_NAME), ...onSearchPath(FILE_NAME)];
  }
  if (path.basename(setting) === setting) {
    return onSearchPath(setting);
  }
  const expanded = setting.replace(/^~(?=[/\\])/, homedir);
  return [trustedFolder ? path.resolve(trustedFolder, expanded) : expanded];
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
