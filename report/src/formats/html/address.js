// The address's fragment holds the view. The history entry holds the reader's position in it.

const FILTERS = ["status", "operator", "package", "folder", "new", "suggested", "search"];
/** The keys that say how to show a place. The others, `mutant`, `file` and `line`, name the place. */
const SETTINGS = [...FILTERS, "sort", "theme"];
const SAVE_DELAY_MS = 100;

let address = new URLSearchParams(location.hash.slice(1));
/** @type {number | undefined} */
let saveTimer;

/** @type {(keys: string[]) => Values} */
const valuesOf = (keys) => Object.fromEntries(keys.map((key) => [key, address.get(key)]));

/** @type {(values: Values) => string} */
function fragment(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  // These three are safe in a fragment, and paths read better with them.
  return `#${new URLSearchParams(/** @type {string[][]} */ (given))}`.replace(/%2F|%3A|%2C/g, decodeURIComponent);
}

/**
 * A link to a place, under the current settings unless `values` changes them. It drops the search,
 * which has done its job, and would hide the other mutants there.
 * @type {(values: Values) => string}
 */
const link = (values) =>
  fragment({ ...values, ...valuesOf(SETTINGS.filter((key) => key !== "search" && !(key in values))) });
/** @type {(mutant: Mutant) => string} */
const mutantLink = (mutant) => link({ mutant: mutant.id });
/** @type {(file: SourceFile, line?: number) => string} */
const fileLink = (file, line) => link({ file: file.path, line });
/**
 * A link to the current place, with some settings changed.
 * @type {(changes: Values) => string}
 */
const settingsLink = (changes) => fragment({ ...Object.fromEntries(address), ...changes });

/**
 * Shows `target`, in a new history entry unless `replace` is set.
 * @type {(target: string, options?: { replace?: boolean, position?: ViewPosition }) => void}
 */
function go(target, { replace = false, position } = {}) {
  if (!replace && target !== settingsLink({})) {
    save();
    writeHistory("pushState", null, target);
  }
  address = new URLSearchParams(target.slice(1));
  show(position);
  save();
}

/** @type {(changes: Values) => void} */
const changeSettings = (changes) =>
  go(settingsLink(changes), { replace: true, position: openView.position() });

function save() {
  clearTimeout(saveTimer);
  const state = { position: openView.position(), cursor: cursor?.id, lastExit, listLengths: [...listLengths] };
  writeHistory("replaceState", state, settingsLink({}));
}

function saveSoon() {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(save, SAVE_DELAY_MS);
}

/** @type {(method: "pushState" | "replaceState", state: unknown, target: string) => void} */
function writeHistory(method, state, target) {
  try {
    history[method](state, "", target);
  } catch (error) {
    // Safari and Firefox limit the rate of writes, which a held key exceeds. The next save catches up.
    if (/** @type {Error} */ (error).name !== "SecurityError") throw error;
  }
}

/** Shows the current history entry: on loading, after Back or Forward, or for a typed address. */
function showHistoryEntry() {
  const { state } = history;
  const theme = address.get("theme");
  address = new URLSearchParams(location.hash.slice(1));
  // The theme is the reader's choice for the whole page, so Back does not undo it.
  if (state || !address.has("theme")) address.set("theme", theme ?? "");
  for (const [name, length] of state?.listLengths ?? []) listLengths.set(name, length);
  lastExit = state?.lastExit ?? lastExit;
  show(state?.position);
  cursor = mutantsById.get(state?.cursor) ?? cursor;
  save();
}

/**
 * What the address names. `candidates` are the mutants whose ids start with its id.
 * @type {() => Place}
 */
function addressedPlace() {
  const id = address.get("mutant")?.trim();
  const exact = mutantsById.get(id);
  const candidates = exact ? [exact] : mutants.filter((mutant) => id && mutant.id.startsWith(id));
  const mutant = candidates.length === 1 ? candidates[0] : null;
  const file = mutant?.file ?? filesByPath.get(address.get("file")) ?? null;
  const line = Number.parseInt(address.get("line") ?? "", 10);
  return { id, candidates, mutant, file, line: file && line > 0 ? line : null };
}
