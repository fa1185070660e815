// Reports that no small project would give: every status, hostile text, and 20,000 mutants.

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
    id, file, function: "fee::is_free", operator: "comparison", original, replacement, status,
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
  const fields = { function: text, description: text, reason: text, output: text, tests: [0] };
  return report({ [text]: source }, [mutant("id", text, source, text, text, "survived", fields)], {
    tests: [{ name: text, flaky: true }],
    notes: [text],
    run: { prefix: "my shop/", options: { features: [text], "test-args": [text] } },
    gate: { enforced: true, against: text, new: ["id"], loosened: [text], caught_before: { id: text } },
  });
}

/** 20,000 mutants: half in one file of 5,000 lines, and half in a hundred small ones. */
export function large() {
  const line = "    let total = price * count + fee(\"rate\"); // in cents\n";
  const sources = {};
  const mutants = [];
  for (let n = 0; n <= 100; n++) {
    const [path, lines] = [`src/part${String(n).padStart(3, "0")}.rs`, n ? 50 : 5000];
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
