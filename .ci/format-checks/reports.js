// Reports that no small project would give: every status, hostile text, long files, and many mutants.

export const HOSTILE = [
  "</script><script>window.injected = 1</script><img src=x onerror='window.injected = 1'><!--",
  "``` `a` | b \\| c @name #12 **bold** [link](https://example.invalid) www.example.invalid :tada:",
  "%0A {0} &lt;\n::error::x\n# heading\n/close",
].join(" ");

function mutant(id, file, source, original, replacement, status, { from = 0, ...rest } = {}) {
  const at = source.indexOf(original, from);
  const lines = source.slice(0, at).replace("\ufeff", "").split("\n");
  const start = Buffer.byteLength(source.slice(0, at));
  return {
    id, file, package: "shop", function: "fee::is_free", operator: "comparison", original, replacement, status,
    line: lines.length, column: [...lines.at(-1)].length + 1, start, end: start + Buffer.byteLength(original),
    reason: null, killed_by: null, engine: "switch", ...rest,
  };
}

function summary(mutants) {
  const counts = {};
  for (const { status } of mutants) counts[status] = (counts[status] ?? 0) + 1;
  const detected = (counts.killed ?? 0) + (counts.timeout ?? 0);
  const scored = detected + (counts.survived ?? 0) + (counts.unreached ?? 0);
  return { score: scored ? (100 * detected) / scored : null, counts };
}

function report(sources, mutants, rest) {
  const files = Object.keys(sources).sort().map((path) =>
    ({ path, source: sources[path], ...summary(mutants.filter(({ file }) => file === path)) }));
  const run = { tool: "cargo-mutate 0.1.0", prefix: "my shop/" };
  return { format: 1, complete: true, summary: summary(mutants), files, mutants, run, ...rest };
}

const FEE = [
  "\ufeff/* a /* nested */ comment */",
  "pub fn is_free(total: u32) -> bool {",
  '    log("é🦀 // text"); total > 100',
  "}",
  "pub fn refund(total: u32) -> u32 { total / 10 }",
  "",
].join("\r\n");
const TAX = "pub fn tax(net: u32) -> u32 {\n    net * 2 + 1\n}\n";

/** A failed gate with one mutant of each status. */
export function mixed() {
  const fee = (id, ...edit) => mutant(id, "src/fee.rs", FEE, ...edit);
  const tax = (status) => mutant(status, "src/tax.rs", TAX, "*", "+", status, { operator: "arithmetic" });
  const result = report({ "src/fee.rs": FEE, "src/tax.rs": TAX }, [
    fee("killed", "> 100", "<= 100", "killed", { killed_by: "tests/fee.rs: small", tests: [0], output: "it broke" }),
    fee("boundary", "> 100", ">= 100", "survived", { reason: "none with `total == 100`", tests: [1, 0] }),
    fee("division", "/ 10", "% 10", "unreached", { function: "fee::refund", operator: "arithmetic" }),
    ...["timeout", "unviable", "not_compiled", "skipped", "flaky", "pending"].map(tax),
  ], {
    tests: [{ name: "tests/fee.rs: small" }, { name: "tests/fee.rs: large" }],
    gate: { enforced: true, passed: false, against: "the baseline", new: ["boundary"] },
  });
  result.files[0].previous_score = 50;
  return result;
}

/** `text` wherever a user can put text. */
export function filledWith(text) {
  const source = `f(); // ${text}\n`;
  const fields = { package: text, function: text, description: text, reason: text, output: text, tests: [0] };
  return report({ [text]: source }, [mutant("id", text, source, text, text, "survived", fields)], {
    tests: [{ name: text, flaky: true }],
    packages: [text, `${text}2`].map((name) => ({ name, score: 0, counts: { survived: 1 } })),
    suggestions: [{ name: text, file: text, line: 1, after: text, code: text, kills: [{ id: "id", today: text, mutated: text }] }],
    notes: [text],
    run: { prefix: "my shop/", options: { features: [text], "test-args": [text] } },
    gate: { enforced: true, against: text, new: ["id"], loosened: [text], caught_before: { id: text } },
  });
}

/** Two mutants on each line of one file of `longest` lines, and 10,000 more in a hundred small ones. */
export function large(longest) {
  const line = "    let total = price * count + fee(\"rate\"); // in cents\n";
  const sources = {};
  const mutants = [];
  for (let n = 0; n <= 100; n++) {
    const [path, lines] = [`src/part${String(n).padStart(3, "0")}.rs`, n ? 50 : longest];
    sources[path] = line.repeat(lines);
    for (let row = 0; row < lines; row++) {
      for (const [original, status] of [["*", "killed"], ["+", "survived"]]) {
        const first = mutant(`m${mutants.length}`, path, line, original, "-", status);
        const offset = row * line.length;
        mutants.push({ ...first, line: row + 1, start: first.start + offset, end: first.end + offset });
      }
    }
  }
  return report(sources, mutants);
}

/** `count` files of three mutants each, in packages of 300 files and folders of 30. */
export function wide(count) {
  const paths = Array.from({ length: count }, (_, n) => `p${Math.floor(n / 300)}/f${Math.floor(n / 30)}/${n}.rs`).sort();
  const mutants = paths.flatMap((path, n) => ["*", "+", "1"].map((original, at) =>
    mutant(`${n}-${at}`, path, TAX, original, "-", n % 4 > at ? "survived" : "killed", { package: path.split("/")[0] })));
  return report(Object.fromEntries(paths.map((path) => [path, TAX])), mutants);
}

export const SUGGESTED = "#[test]\nfn tax_of_3() {\n    assert_eq!(tax(3), 7);\n}\n";
const BODY = `{\n${"    total += step();\n".repeat(60)}}`;

/**
 * Two packages. In `shop`, `cart/total.rs` has 2 survivors of 8 mutants, and `tax.rs` 1 of 4, which has a
 * suggested test. In `cli`, `main.rs` has only 4 survivors, of which `long` replaces a body of 60 lines.
 */
export function workspace() {
  const main = `fn main() ${BODY}\n${TAX}`;
  const sources = { "cli/main.rs": main, "shop/cart/total.rs": TAX, "shop/tax.rs": TAX };
  const some = (name, path, survived, killed) => Array.from({ length: survived + killed }, (_, n) =>
    mutant(`${name}${n}`, path, sources[path], "*", "+", n < survived ? "survived" : "killed",
      { package: path.split("/")[0], function: `${name}_${n}`, operator: n % 2 ? "arithmetic" : "literal" }));
  const reason = "45 tests reach this, and they pass with the edit; the nearest is `tests/cli.rs: prints_the_total`";
  const long = mutant("long", "cli/main.rs", main, BODY, "{}", "survived",
    { package: "cli", function: "main", operator: "body", reason, tests: [0], reached_by: 45 });
  return report(sources, [
    long, ...some("main", "cli/main.rs", 3, 0), ...some("cart", "shop/cart/total.rs", 2, 6), ...some("tax", "shop/tax.rs", 1, 3),
  ], {
    tests: [{ name: "tests/cli.rs: prints_the_total" }],
    unmutated: [{ file: "cli/main.rs", line: 2, end_line: 2, reason: "a macro" }],
    suggestions: [{
      name: "tax_of_3", file: "shop/tests/tax.rs", line: 8, after: "tax_of_0", code: SUGGESTED,
      kills: [{ id: "tax0", today: "7", mutated: "6" }],
    }],
  });
}

export const LEDGER = "crates/accounts/src/double_entry/general_ledger.rs";

/**
 * A file of 900 lines that wrap, and 30 small ones. The long one has a survivor `line-N` on every
 * tenth line from 250 to 850, a killed mutant on line 5, and a skipped one on line 700.
 */
export function ledger() {
  const line = (n) => `        let entry_${n} = debit + credit;${" // carried over to the next page".repeat(n % 7)}\n`;
  const source = Array.from({ length: 900 }, (_, row) => line(row + 1)).join("");
  const tests = Array.from({ length: 20 }, (_, at) => ({ name: `tests/ledger.rs: ${"balances_".repeat(12)}${at}` }));
  const at = (n, id, status, rest) => mutant(id, LEDGER, source, "+", "-", status,
    { from: source.indexOf(`entry_${n} `), function: `ledger::post_${n}`, ...rest });
  const mutants = [at(5, "c0ffee", "killed"), at(700, "5c1bbed", "skipped", { reason: "a marker" })];
  for (let n = 250; n <= 850; n += 10) {
    mutants.push(at(n, `line-${n}`, "survived", { tests: [...tests.keys()], reached_by: 45 }));
  }
  mutants.sort((a, b) => a.line - b.line);
  const sources = { [LEDGER]: source };
  for (let n = 10; n < 40; n++) {
    const path = `src/tax${n}.rs`;
    sources[path] = TAX;
    for (const original of ["*", "+", "1"]) {
      const rest = { function: `tax${n}`, operator: "arithmetic", cause: "function_unreached" };
      mutants.push(mutant(`tax${n}-${mutants.length}`, path, TAX, original, "-", "unreached", rest));
    }
  }
  return report(sources, mutants, {
    tests,
    audit: { pseudo_tested: [{ name: "post_600", file: LEDGER, line: 600, mutants: ["line-600"] }] },
    unmutated: [{ file: LEDGER, line: 123, end_line: 123, reason: "a macro" }],
  });
}
