// The HTML report: its filters and its search.

import assert from "node:assert/strict";

import {
  assertInView, atBothWidths, fragmentOf, listed, lineOf, press, shows, texts, unfoldFilters,
} from "./page-support.js";
import { LEDGER, ledger, mixed } from "./reports.js";

const [MIXED, LONG] = [mixed(), ledger()];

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
