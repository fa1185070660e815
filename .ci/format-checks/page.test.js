// The HTML report: what it shows, and its layout.

import assert from "node:assert/strict";

import { assertInView, atBothWidths, listed, lineOf, shows, texts, unfoldFilters } from "./page-support.js";
import { HOSTILE, LEDGER, filledWith, ledger, mixed } from "./reports.js";

const [MIXED, LONG] = [mixed(), ledger()];

atBothWidths("the table of files shows scores and changes, and sorts", async (open) => {
  const page = await open(MIXED);
  assert.equal(await page.textContent("h1"), "Gate failed: 1 new survivor");
  assert.deepEqual(await texts(page, "tbody tr:first-child td"), ["src/fee.rs", "33.3%", "-16.7", "1", "1", "1", "1"]);
  await page.getByRole("button", { name: "Score" }).click();
  assert.deepEqual(await texts(page, "tbody a"), ["src/tax.rs", "src/fee.rs"]);
  assert.deepEqual(await texts(page, "th[aria-sort=descending]"), ["Score"]);
});

atBothWidths("a mutant is marked in place, and a click shows its diff, reason and tests", async (open) => {
  const page = await open(MIXED);
  await page.getByRole("link", { name: "src/fee.rs", exact: true }).last().click();
  await shows(page, ".line", "is_free");
  assert.equal((await texts(page, ".marked.survived")).join(""), "> 100");
  assert.deepEqual(await texts(page, ".comment"), ["/* a /* nested */ comment */"]);
  assert.deepEqual(await texts(page, ".string"), ['"é🦀 // text"']);

  await page.locator(".marked.survived").first().click();
  await shows(page, "#detail", "none with total == 100");
  assert.deepEqual(await texts(page, ".diff > *"), [
    '- log("é🦀 // text"); total > 100',
    '+ log("é🦀 // text"); total >= 100',
  ]);
  assert.deepEqual(await texts(page, ".tests li"), ["tests/fee.rs: large", "tests/fee.rs: small"]);
  assert.match(page.url(), /#mutant=boundary$/);
});

atBothWidths("a link opens its mutant, though the filters hide it", async (open) => {
  const page = await open(MIXED, "#mutant=killed");
  assert.match(await page.textContent("#detail"), /tests\/fee.rs: small.*it broke.*--id killed/);
  assert.equal(await page.textContent(".pin[aria-current]"), "✓");
});

atBothWidths("each status has its own sign, and the page follows the system's theme", async (open) => {
  const page = await open(MIXED);
  assert.equal(new Set((await texts(page, "#statuses .status")).map((label) => label[0])).size, 9);
  const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await page.click("#theme");
  assert.equal(await isDark(), false);
});

atBothWidths("users' text stays text", async (open) => {
  const page = await open(filledWith(HOSTILE));
  assert.deepEqual(await texts(page, "tbody a"), [HOSTILE, HOSTILE]);
  assert.equal(await page.textContent("#project"), HOSTILE);
  await page.click("#files tbody a");
  await page.click(".pin");
  await shows(page, "#detail", "Replay");
  assert.deepEqual(await texts(page, ".tests li, .suggested-code, dd"), Array(4).fill(HOSTILE));
  await page.evaluate((text) => { location.hash = new URLSearchParams({ mutant: text, search: text }); }, HOSTILE);
  await shows(page, "#notice code", "<img src=x");
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate(() => window.injected), undefined);
});

atBothWidths("a report with wrong offsets, no source or no mutants still opens", async (open) => {
  const damaged = mixed();
  damaged.files[0].source = "";
  Object.assign(damaged.mutants[1], { line: 900, tests: [77] });
  const page = await open(damaged, "#mutant=boundary");
  assert.deepEqual(await texts(page, ".diff > *"), ["- > 100", "+ >= 100"]);
  await open({ ...mixed(), files: [], mutants: [], gate: {} });
  assert.equal(await page.textContent("h1"), "Nothing to mutate");
});

atBothWidths("the header and the filters leave most of the screen to the report", async (open) => {
  const page = await open(MIXED);
  const { height } = page.viewportSize();
  assert.ok((await page.locator("main").boundingBox()).y < height * 0.21);
  await unfoldFilters(page);
  await page.click(".findings a");
  const pane = await page.locator("main").boundingBox();
  assert.ok(pane.y < height * 0.21 && pane.height > height * 0.35, JSON.stringify(pane));
  await assertInView(page, ".diff");
});

atBothWidths("nothing is cut off at the side, with every column and a long path", async (open) => {
  const report = { ...ledger(), gate: { enforced: true, new: ["line-250"] } };
  report.files[0].previous_score = 100;
  const page = await open(report);
  const cutOff = () => page.$$eval("header *, form *, main *, aside *", (elements) => elements
    .filter((element) => element.getBoundingClientRect().right > document.documentElement.clientWidth)
    .map((element) => element.textContent));
  await unfoldFilters(page);
  assert.equal(await page.locator("th:visible").count(), 7);
  assert.deepEqual(await cutOff(), []);
  await page.click(".findings a");
  assert.deepEqual(await cutOff(), []);
});

atBothWidths("the title names the project, and the two totals are explained", async (open) => {
  const page = await open(MIXED);
  assert.equal(await page.title(), "shop · Gate failed: 1 new survivor · Mutation report");
  await assertInView(page, "#project:text-is('shop')");
  assert.match(await page.textContent("#summary"), /2 of 4 mutants detected.*The score counts 4 of the 9 mutants: only/);
  assert.equal(await page.textContent("#matching"), "2 of 9 mutants (4 scored)");
});

atBothWidths("a pseudo-tested function and unmutated code are links", async (open) => {
  const page = await open(LONG);
  await page.getByRole("link", { name: `post_600 at ${LEDGER}:600` }).click();
  await shows(page, "#detail", "--id line-600");
  await page.goBack();
  await page.getByRole("link", { name: "a macro" }).click();
  await assertInView(page, `${lineOf(123)}.target`);
});

atBothWidths("the rest of a finding opens, and the panel says how many tests it names", async (open) => {
  const page = await open(LONG, "#search=tax10");
  assert.deepEqual(await listed(page), ["tax10-63"]);
  await page.getByRole("button", { name: "2 more in this finding" }).click();
  assert.deepEqual(await texts(page, ".related a"), ["replace + with -", "replace 1 with -"]);
  await page.locator(".related a").last().click();
  await shows(page, "#detail", "--id tax10-65");
  assert.deepEqual(await texts(page, "#detail .related a"), ["replace * with -", "replace + with -"]);
  await page.evaluate(() => { location.hash = "mutant=line-250"; });
  await shows(page, "#detail", "The report names the nearest 20 of 45.");
});
