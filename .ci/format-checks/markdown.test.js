// The Markdown format through cmark-gfm, the parser that GitHub uses.

import assert from "node:assert/strict";
import test from "node:test";

import { HOSTILE, filledWith } from "./reports.js";
import { render, run, scratch, write } from "./support.js";

function html(text) {
  const directory = write(scratch(), { "report.md": render(filledWith(text), "markdown") });
  const extensions = ["table", "autolink", "strikethrough", "tasklist"].flatMap((name) => ["-e", name]);
  return run(directory, "cmark-gfm", "--unsafe", ...extensions, "report.md");
}

const outsideCode = (page) => page.replace(/<code[^>]*>[^<]*<\/code>/g, "");
const tags = (page) => outsideCode(page).match(/<[^>]*>/g);

test("users' text makes no markup, mention or reference", () => {
  const plain = tags(html("plain"));
  assert.ok(plain.includes("<table>"));
  const samples = [HOSTILE, `${HOSTILE}\``, "1. item", "- item", "---", "`a``b`", "[ ] a", "a\\", "`` @name ``"];
  for (const text of [...samples, ...HOSTILE.split(" ")]) {
    const page = html(text);
    assert.deepEqual(tags(page), plain, text);
    assert.doesNotMatch(outsideCode(page), /@name|#12|:tada:|\/close/, text);
  }
});

test("a path with bars and backticks reads the same in its cell", () => {
  assert.match(html("a|b\\|`c`.rs"), /<td><code>my shop\/a\|b\\\|`c`\.rs<\/code><\/td>/);
});
