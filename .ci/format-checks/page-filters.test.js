// The HTML report: its filters and its search.

import assert from "node:assert/strict";

import {
  assertInView, atBothWidths, fragmentOf, listed, lineOf, press, shows, texts, unfoldFilters,
} from "./page-support.js";
import { LEDGER, ledger, mixed, workspace } from "./reports.js";

const [MIXED, LONG, WORKSPACE] = [mixed(), ledger(), workspace()];

atBothWidths("filters narrow by status, operator, newness and text", async (open) => {
  const page = await open(MIXED);
  await unfoldFilters(page);
  assert.deepEqual(await listed(page), ["boundary", "division"]);
  await page.check("[value=timeout]");
  await page.selectOption("#operator", "arithmetic");
  assert.deepEqual(await listed(page), ["division", "timeout"]);
  await page.fill("#search", "REFUND");
  assert.deepEqual(await listed(page), ["division"]);
  await page.fill("#search", "");
  await page.selectOption("#operator", "");
  await page.check("#new-only");
  assert.deepEqual(await listed(page), ["boundary"]);
});

atBothWidths("a file's bar and its row keep their totals under a filter", async (open) => {
  const page = await open(WORKSPACE, "#operator=literal");
  assert.deepEqual(await texts(page, "#files tbody tr:first-child td"), ["cli/main.rs", "0.0%", "2 of 4", "0", "0"]);
  await page.click("#files tbody a");
  assert.match(await page.textContent(".crumbs"), /0.0% +· 2 of 4 survived/);
});

atBothWidths("every part follows the filters, and Reset drops them all", async (open) => {
  const page = await open(WORKSPACE, "#package=shop&operator=literal&status=survived,killed&sort=file");
  const parts = () => Promise.all(
    ["#statuses .chip", "#worst a", "#packages a", "#files a", ".list a"].map((part) => texts(page, part)));
  const shop = ["shop/cart/total.rs", "shop/tax.rs"];
  assert.deepEqual(await parts(), [["✗ survived2", "✓ killed4"], shop.toReversed(), ["shop"], shop, []]);
  assert.match(await page.textContent("#summary"), /Within the filters: Score 66.7%: 4 of 6 mutants detected/);
  await page.click("#reset");
  assert.equal(await fragmentOf(page), "#sort=file");
  assert.deepEqual((await parts()).map((part) => part.length), [2, 3, 2, 3, 1]);
  assert.ok(await page.isHidden("#reset"));
});

atBothWidths("a filter that could only hide everything is not offered", async (open) => {
  const page = await open(LONG, "#new=1&suggested=1");
  await unfoldFilters(page);
  await press(page, "n");
  assert.equal(await page.locator("#new-only, #new-key, #suggested-only, #package, #reset").locator("visible=true").count(), 0);
  assert.equal((await listed(page)).length, 10);
});

atBothWidths("a search fits the start of an id, and not its middle", async (open) => {
  const page = await open(MIXED, "#search=bound");
  assert.deepEqual(await listed(page), ["boundary"]);
  await page.fill("#search", "ound");
  assert.deepEqual(await listed(page), []);
});

atBothWidths("Enter opens the top result without the search, and Esc returns to the results", async (open) => {
  const page = await open(WORKSPACE);
  await press(page, "/", ..."shop/");
  assert.deepEqual(await listed(page), ["tax0", "cart0", "cart1"]);
  assert.equal(await page.locator("main a[href*='search=']").count(), 0);
  await press(page, "Enter");
  assert.equal(await fragmentOf(page), "#mutant=tax0");
  await press(page, "Escape", "Escape");
  assert.equal(await fragmentOf(page), "#search=shop/");
  await assertInView(page, "#findings li:first-child a:focus");
});

atBothWidths("a search in a file lists its results, those of that file first", async (open) => {
  const page = await open(WORKSPACE, "#file=shop/cart/total.rs");
  await press(page, "/", ..."shop/");
  assert.deepEqual(await texts(page, "#notice p"), ["3 results, 2 in this file. List all"]);
  await assertInView(page, "#results li:first-child a[href='#mutant=cart0']");
  await press(page, "Enter");
  assert.equal(await fragmentOf(page), "#mutant=cart0");
  await page.fill("#search", "nowhere");
  await shows(page, "#notice", "No mutant matches the search.");
});

atBothWidths("Esc in the search box drops the search with its text", async (open) => {
  const page = await open(MIXED);
  await press(page, "/", ..."refund");
  assert.deepEqual(await listed(page), ["division"]);
  await press(page, "Escape");
  assert.equal(await page.inputValue("#search"), "");
  assert.deepEqual(await listed(page), ["boundary", "division"]);
  assert.equal(await fragmentOf(page), "");
});

atBothWidths("a search for a file and a line finds its mutants, or else the line", async (open) => {
  const page = await open(LONG);
  for (const place of ["general_ledger.rs:600", `${LEDGER}:600:31`, `/home/me/shop/${LEDGER}:600`]) {
    await page.fill("#search", place);
    assert.deepEqual(await listed(page), ["line-600"], place);
  }
  await press(page, "Enter");
  await shows(page, "#detail", "--id line-600");
  await page.fill("#search", "ledger.rs:120");
  await page.getByRole("link", { name: `${LEDGER}:120` }).click();
  await assertInView(page, `${lineOf(120)}.target`);
  assert.equal(await fragmentOf(page), `#file=${LEDGER}&line=120`);
});

atBothWidths("a search says so when only the status hides its results", async (open) => {
  const page = await open(LONG, "#search=c0ffee");
  assert.deepEqual(await texts(page, "#notice p"), ["The status filter hides 1 result. Show killed"]);
  await page.click("#notice a");
  assert.deepEqual(await listed(page), ["c0ffee"]);
});

atBothWidths("ticking a status brings its mutants into view", async (open) => {
  const page = await open(LONG);
  await unfoldFilters(page);
  await page.check("[value=skipped]");
  await assertInView(page, "#status-skipped li:has-text('a marker') a");

  await open(LONG, `#file=${LEDGER}`);
  await unfoldFilters(page);
  await page.check("[value=skipped]");
  await assertInView(page, ".pin.skipped");
  assert.match(await page.textContent(".crumbs"), /61 survived · 0 unreached · 1 skipped/);
});
