// Imitates `actions/cache/restore` and `actions/cache/save`, with GitHub's rules for keys and refs.

import fs from "node:fs";
import path from "node:path";

import { run, scratch } from "./support.js";

const lines = (text = "") => text.split("\n").filter(Boolean);

export class Caches {
  /** Oldest first. */
  entries = [];
  /** The key of each entry that was restored. */
  restored = [];

  /** Returns the step's outputs. A run sees the entries of its own ref, and then those of main. */
  restore(inputs, ref) {
    const search = (scope) => {
      const visible = this.entries.filter((entry) => entry.ref === scope && entry.path === inputs.path);
      const prefixes = [inputs.key, ...lines(inputs["restore-keys"])];
      return prefixes.map((prefix) => visible.findLast(({ key }) => key.startsWith(prefix))).find(Boolean);
    };
    const found = search(ref) ?? search("refs/heads/main");
    if (found) {
      run("/", "tar", "--extract", "--absolute-names", "--file", found.archive);
      this.restored.push(found.key);
    }
    return { "cache-primary-key": inputs.key, "cache-hit": found ? String(found.key === inputs.key) : "" };
  }

  /** An entry is never replaced. The home folder is this machine's own, and is left alone. */
  save({ key, path: paths }, ref) {
    const present = lines(paths).filter((line) => !line.startsWith("~") && fs.existsSync(line));
    if (!present.length || this.entries.some((entry) => entry.ref === ref && entry.key === key)) return;
    const archive = path.join(scratch(), "cache.tar");
    run("/", "tar", "--posix", "--create", "--absolute-names", "--file", archive, ...present);
    this.entries.push({ key, ref, path: paths, archive });
  }
}
