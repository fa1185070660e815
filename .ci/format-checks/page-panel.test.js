// The HTML report: the panel of one mutant.

import assert from "node:assert/strict";

import { assertInView, atBothWidths, listed, press, shows, texts, unfoldFilters } from "./page-support.js";
import { SUGGESTED, ledger, workspace } from "./reports.js";

const [WORKSPACE, LONG] = [workspace(), ledger()];

atBothWidths("a long diff is folded, so that its + line and the nearest test are in view", async (open) => {
  const page = await open(WORKSPACE, "#mutant=long");
  await assertInView(page, ".diff ins");
  await assertInView(page, ".tests li");
  await page.getByRole("button", { name: "60 more lines" }).click();
  assert.equal(await page.locator(".diff del").count(), 62);
});

atBothWidths("the panel counts the steps", async (open) => {
  const page = await open(LONG, "#mutant=line-350");
  await press(page, "j");
  await assertInView(page, "#count:text-is('12 of 151')");
  await open(LONG, "#mutant=c0ffee");
  assert.equal(await page.textContent("#count"), "filtered out");
});

atBothWidths("a mark is large enough for a finger, where there is one", async (open) => {
  const page = await open(LONG, "#mutant=line-350");
  const { width, height } = await page.locator(".pin[aria-current]").boundingBox();
  assert.equal(Math.min(width, height) >= 32, page.viewportSize().width < 800);
});

atBothWidths("a suggested test can be found, read and copied", async (open) => {
  const page = await open(WORKSPACE);
  assert.deepEqual(await texts(page, ".findings > li:first-child .tag, .findings .suggested"), ["test suggested"]);
  await unfoldFilters(page);
  await page.check("#suggested-only");
  assert.deepEqual(await listed(page), ["tax0"]);
  await page.click(".findings a");
  assert.deepEqual(await texts(page, "#suggestion :is(.place span, dt, dd)"),
    ["shop/tests/tax.rs, after tax_of_0", "Today", "7", "With the mutant", "6"]);
  await shows(page, "#suggestion", "pins today's behaviour");

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.click("#copy");
  await shows(page, "#copy", "Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), SUGGESTED);
  await page.evaluate(() => { navigator.clipboard.writeText = () => Promise.reject(new Error("refused")); });
  await page.click("#copy");
  assert.equal((await page.evaluate(() => String(getSelection()))).trim(), SUGGESTED.trim());
});

atBothWidths("the audit's headline has the survivors too", async (open) => {
  const page = await open(LONG);
  assert.equal(await page.textContent("h1"), "0 hollow tests, 1 pseudo-tested function, 151 survivors");
});
