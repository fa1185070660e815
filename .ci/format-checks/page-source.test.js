// The HTML report: long files and many mutants.

import assert from "node:assert/strict";

import { assertInView, atBothWidths, lineOf, press, settled, shows } from "./page-support.js";
import { LEDGER, large, ledger } from "./reports.js";

const [LONG, LARGE] = [ledger(), large(20_000)];
LARGE.files[0].source += "// the last line\n";

atBothWidths("a file opens on its first survivor", async (open) => {
  const page = await open(LONG, "#status=survived,killed&sort=file");
  await page.getByRole("link", { name: LEDGER, exact: true }).last().click();
  await assertInView(page, `${lineOf(250)} .pin.survived`);
});

atBothWidths("the browser's search finds a line far from the screen, and keeps its match", async (open) => {
  const page = await open(LONG, `#file=${LEDGER}`);
  await page.locator(lineOf(900)).waitFor({ state: "attached" });
  assert.ok(await page.evaluate(() => window.find("let entry_888 = debit")));
  await page.locator(lineOf(888)).scrollIntoViewIfNeeded();
  await settled(page);
  assert.equal(await page.evaluate(() => String(getSelection())), "let entry_888 = debit");
});

atBothWidths("with 50,000 mutants, little is laid out, and every line can be found", async (open) => {
  const page = await open(LARGE);
  assert.equal(await page.textContent("#matching"), "25000 of 50000 mutants");
  assert.ok((await page.locator("*").count()) < 2000);
  await page.evaluate(() => { location.hash = "mutant=m30001"; });
  await shows(page, "#detail", "src/part000.rs:15001");
  await press(page, "j");
  await assertInView(page, `${lineOf(15002)} .selected`);
  assert.ok((await page.locator(".laid-out").count()) < 10);
  assert.equal(await page.locator(lineOf(20001)).count(), 0);
  assert.ok(await page.evaluate(() => window.find("the last line")));
});
