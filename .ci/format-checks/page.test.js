// The HTML report, and our output in Stryker's viewer, in headless Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { HOSTILE, filledWith, large, mixed } from "./reports.js";
import { render, scratch, write } from "./support.js";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** Opens the report from a file. A script error or a request for anything else fails the test. */
async function open(t, report, fragment = "") {
  const url = pathToFileURL(`${write(scratch(), { "r.html": render(report, "html") })}/r.html`).href;
  const page = await browser.newPage({ offline: true });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + fragment);
  return page;
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

test("the table of files shows scores and changes, and sorts", async (t) => {
  const page = await open(t, mixed());
  assert.equal(await page.textContent("h1"), "Gate failed: 1 new survivor");
  assert.deepEqual(await texts(page, "tbody tr:first-child td"), ["src/fee.rs", "33.3%", "-16.7", "1", "1", "1", "1"]);
  await page.getByRole("button", { name: "Score" }).click();
  assert.deepEqual(await texts(page, "tbody a"), ["src/tax.rs", "src/fee.rs"]);
  assert.deepEqual(await texts(page, "th[aria-sort=descending]"), ["Score"]);
});

test("a mutant is marked in place, and a click shows its diff, reason and tests", async (t) => {
  const page = await open(t, mixed());
  await page.getByRole("link", { name: "src/fee.rs", exact: true }).click();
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
  assert.deepEqual(await texts(page, "#detail li"), ["tests/fee.rs: large", "tests/fee.rs: small"]);
  assert.match(page.url(), /#mutant=boundary$/);
});

test("a link opens its mutant, though the filters hide it", async (t) => {
  const page = await open(t, mixed(), "#mutant=killed");
  assert.match(await page.textContent("#detail"), /tests\/fee.rs: small.*it broke.*--id killed/);
  assert.equal(await page.textContent(".pin[aria-current]"), "✓");
});

test("filters narrow by status, operator, newness and text", async (t) => {
  const page = await open(t, mixed());
  const listed = () => page.$$eval(".findings a", (links) => links.map(({ hash }) => hash.split("=")[1]));
  assert.deepEqual(await listed(), ["boundary", "division"]);
  await page.check("[value=timeout]");
  await page.selectOption("#operator", "arithmetic");
  assert.deepEqual(await listed(), ["division", "timeout"]);
  await page.fill("#search", "REFUND");
  assert.deepEqual(await listed(), ["division"]);
  await page.fill("#search", "");
  await page.selectOption("#operator", "");
  await page.check("#new-only");
  assert.deepEqual(await listed(), ["boundary"]);
});

test("the keyboard walks the mutants and goes back", async (t) => {
  const page = await open(t, mixed());
  for (const [key, id] of [["j", "boundary"], ["j", "division"], ["j", "boundary"], ["k", "division"]]) {
    await page.keyboard.press(key);
    await shows(page, "#detail", `--id ${id}`);
  }
  await page.keyboard.press("Escape");
  await page.locator("#detail").waitFor({ state: "hidden" });
  await page.keyboard.press("Escape");
  await shows(page, "table", "src/tax.rs");
});

test("each status has its own sign, and the page follows the system's theme", async (t) => {
  const page = await open(t, mixed());
  assert.equal(new Set((await texts(page, "#statuses .status")).map((label) => label[0])).size, 9);
  const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await isDark(), true);
  await page.click("#theme");
  assert.equal(await isDark(), false);
});

test("users' text stays text", async (t) => {
  const page = await open(t, filledWith(HOSTILE));
  assert.deepEqual(await texts(page, "tbody a"), [HOSTILE]);
  await page.click("tbody a");
  await page.click(".pin");
  await shows(page, "#detail", "Replay");
  assert.deepEqual(await texts(page, "#detail li"), [HOSTILE]);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate(() => window.injected), undefined);
});

test("a report with wrong offsets, no source or no mutants still opens", async (t) => {
  const damaged = mixed();
  damaged.files[0].source = "";
  Object.assign(damaged.mutants[1], { line: 900, tests: [77] });
  const page = await open(t, damaged, "#mutant=boundary");
  assert.deepEqual(await texts(page, ".diff > *"), ["- > 100", "+ >= 100"]);
  const empty = await open(t, { ...mixed(), files: [], mutants: [], gate: {} });
  assert.equal(await empty.textContent("h1"), "Nothing to mutate");
});

test("with 20,000 mutants, only what is near the screen is drawn", async (t) => {
  const page = await open(t, large());
  const elements = () => page.locator("*").count();
  assert.equal(await page.textContent("#matching"), "10000 of 20000 mutants");
  assert.ok((await elements()) < 5000);
  await page.getByRole("link", { name: "src/part000.rs", exact: true }).click();
  await shows(page, ".number", /^1$/);
  await page.evaluate(() => document.querySelector("main").scrollTo(0, 1e9));
  await shows(page, ".number", /^5000$/);
  await page.evaluate(() => { location.hash = "mutant=m5001"; });
  await shows(page, "#detail", "src/part000.rs:2501");
  const { y } = await page.locator(".pin[aria-current]").boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height);
  assert.ok((await elements()) < 10000);
});

test("Stryker's viewer underlines the text that we mutated", async () => {
  const page = await browser.newPage({ offline: true });
  await page.goto("about:blank#mutant/fee.rs");
  await page.addScriptTag({
    path: `${import.meta.dirname}/node_modules/mutation-testing-elements/dist/mutation-test-elements.js`,
  });
  await page.evaluate((report) => {
    document.body.append(Object.assign(document.createElement("mutation-test-report-app"), { report }));
  }, JSON.parse(render(mixed(), "stryker")));
  await page.locator("span[mutant-id=boundary], span[data-mutant-id=boundary]").first().waitFor();
  assert.equal((await texts(page, "span[mutant-id=boundary], span[data-mutant-id=boundary]")).join(""), "> 100");
});
