// The types that the scripts' comments name. This file is no part of the page.

type Status =
  | "survived" | "unreached" | "flaky" | "pending" | "timeout" | "killed"
  | "unviable" | "not_compiled" | "skipped";

interface Scored {
  score: number | null;
  counts: Partial<Record<Status, number>>;
}

/** `Data` in mod.rs. */
interface ReportData {
  project: string;
  outcome: string;
  headline: string;
  sentences: string[];
  lists: List[];
  urgent_lists: number;
  summary: Scored;
  packages: (Scored & { name: string })[];
  files: FileData[];
  owners: Record<string, string>;
  tests: { name: string }[];
  run: { tool: string; toolchain: string; commit: string | null; started: string; seconds: number };
  replay_options: string;
  mutants: MutantEntry[];
  findings: [title: string, ids: string[], noise: string | null][];
  suggestions: [test: Suggestion, place: string][];
  caveat: string;
}

interface Suggestion {
  code: string;
  kills: { id: string; today: string; mutated: string }[];
}

/** A test, and what it shows of one mutant. */
interface Suggested {
  test: Suggestion;
  place: string;
  kill: Suggestion["kills"][number];
}

type List = [name: string, items: ListItem[]];

interface ListItem {
  text: string;
  mutant?: string;
  place?: [path: string, line: number];
}

interface FileData extends Scored {
  path: string;
  previous_score: number | null;
  source: string;
}

/** `Entry` in mod.rs. */
type MutantEntry = [
  [id: string, fileAt: number, func: string, line: number, column: number, start: number, end: number],
  [operator: string, description: string, replacement: string, strayOriginal: string | null],
  [
    status: Status, reason: string | null, killedBy: string | null, reachedBy: number | null,
    tests: number[], output: string | null,
  ],
  [change: "new" | "fixed" | null, caughtBefore: string | null],
];

interface SourceFile extends FileData {
  /** Its package. */
  owner: string;
  mutants: Mutant[];
  /** This and `colours` are set by `prepare`, before the file is drawn. */
  lineStarts: number[];
  colours: Uint8Array;
}

interface Mutant {
  index: number;
  id: string;
  file: SourceFile;
  func: string;
  line: number;
  column: number;
  start: number;
  end: number;
  operator: string;
  description: string;
  replacement: string;
  strayOriginal: string | null;
  status: Status;
  reason: string | null;
  killedBy: string | null;
  reachedBy: number | null;
  tests: number[];
  output: string | null;
  change: "new" | "fixed" | null;
  caughtBefore: string | null;
  finding: Finding | null;
  suggested: Suggested | null;
  /** It passes every filter but the status. */
  fits: boolean;
  isShown: boolean;
  /** This, `to` and `row` are set by `prepare`, before the mutant's file is drawn. */
  from: number;
  to: number;
  row: number;
}

interface Finding {
  title: string;
  noise: string | null;
  mutants: Mutant[];
}

/** A package, a folder, a file or a function, with its scored mutants counted. */
interface Part {
  name: string;
  path: string;
  /** Where its link leads. */
  target: Values;
  scored: number;
  missed: number;
  children: Map<string, Part>;
}

type Step = [name: string, path: string, target: Values];

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Exit {
  section: string;
  place: string;
}

/** An index in which a missing key finds nothing. */
type Index<T> = Map<string | null | undefined, T>;

/** The keys of an address. One with an empty value is left out. */
type Values = Record<string, string | number | false | null | undefined>;

interface Place {
  id: string | undefined;
  candidates: Mutant[];
  mutant: Mutant | null;
  file: SourceFile | null;
  line: number | null;
}

interface Search {
  text: string;
  line: number | null;
  files: Set<SourceFile>;
}

interface Filter {
  statuses: Status[];
  operator: string;
  owner: string;
  folder: string;
  newOnly: boolean;
  suggestedOnly: boolean;
  search: Search | null;
  unticked: Mutant[];
}

type RowPosition = [row: number, offset: number];
type ViewPosition = number | RowPosition;

/** A view is only ever given a position of its own kind. */
interface View<P = ViewPosition> {
  file: SourceFile | null;
  element: HTMLElement;
  refresh(): void;
  select(mutant: Mutant | null, line: number | null): void;
  position(): P;
  scrollTo(position: P | null): void;
  revealStatus(status: Status): void;
  firstIndex(): number;
  close(): void;
}

interface Blocks {
  elements: HTMLElement[];
  close(): void;
  refresh(): void;
  redraw(row: number): void;
  line(row: number): HTMLElement;
  rowAt(y: number): number;
}

interface Column {
  name: string;
  direction: number;
  value(file: SourceFile): string | number | null;
  cell(file: SourceFile): Child;
}

interface SortOrder {
  column: Column & { key: string };
  direction: number;
}

type Child = Node | string | number | false | null | undefined | Child[];

/** An element whose handlers get their events from the element itself. */
type Field<E> = Omit<E, "onchange" | "oninput" | "onclick"> &
  Record<"onchange" | "oninput" | "onclick", ((event: { target: E; currentTarget: E }) => void) | null>;

type Tags = HTMLElementTagNameMap;
type Properties<K extends keyof Tags> = Partial<K extends "input" ? Field<Tags[K]> : Tags[K]>;

/** The elements that the page always has. */
interface Elements extends Record<
  "data" | "detail" | "filters" | "headline" | "new-chip" | "new-key" | "notice" | "project" | "score" | "shown" | "statuses"
  | "suggested-chip" | "theme" | "view",
  HTMLElement
> {
  matching: HTMLOutputElement;
  "new-only": Field<HTMLInputElement>;
  operator: Field<HTMLSelectElement>;
  package: Field<HTMLSelectElement>;
  reset: Field<HTMLButtonElement>;
  search: Field<HTMLInputElement>;
  "suggested-only": Field<HTMLInputElement>;
  unfold: Field<HTMLButtonElement>;
}

interface ById {
  <K extends keyof Elements>(id: K): Elements[K];
  (id: string): HTMLElement | null;
}

/** `filter(Boolean)` drops the empty values, which the standard declarations do not say. */
interface Array<T> {
  filter(predicate: BooleanConstructor): Exclude<T, false | 0 | "" | null | undefined>[];
}
