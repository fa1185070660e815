// The HTML report: links, history and the keyboard.

import assert from "node:assert/strict";

import {
  assertInView, atBothWidths, fragmentOf, listed, lineOf, offsetOf, press, shows, texts, unfoldFilters,
} from "./page-support.js";
import { LEDGER, ledger, mixed } from "./reports.js";

const [MIXED, LONG] = [mixed(), ledger()];

const scheme = (page) => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
const panelOffset = (page) => page.locator("#detail").evaluate((panel) => panel.scrollTop);

atBothWidths("a link lands on its mutant, among lines that wrap", async (open) => {
  const page = await open(LONG, "#mutant=line-610");
  await assertInView(page, `${lineOf(610)} .selected`);
  for (const line of [300, 850, 400]) {
    await page.evaluate((line) => { location.hash = `mutant=line-${line}`; }, line);
    await shows(page, "#detail", `--id line-${line}`);
    await assertInView(page, `${lineOf(line)} .selected`);
  }
});

atBothWidths("a shortened id opens its mutant, and a link that fits nothing says so", async (open) => {
  const page = await open(LONG, "#mutant=c0f");
  assert.match(await page.textContent("#detail"), /--id c0ffee/);
  assert.equal(await page.textContent("#notice"), "");
  for (const [fragment, notice] of [
    ["mutant=deadbeef", "No mutant in this report has the id deadbeef."],
    ["file=src/gone.rs", "This report has no mutant in src/gone.rs."],
    ["file=src/tax10.rs&line=9", "There is no line 9: the file has 3 lines."],
    ["mutant=line-2", "5 ids start with line-2: line-250, line-260,"],
  ]) {
    await page.evaluate((fragment) => { location.hash = fragment; }, fragment);
    await shows(page, "#notice", notice);
  }
  await page.click("#notice a");
  await shows(page, "#detail", "--id line-250");
});

atBothWidths("the address holds the filters, the order and the theme", async (open) => {
  const page = await open(MIXED);
  await page.click("#theme");
  await page.click("#sort-detected");
  await unfoldFilters(page);
  await page.check("[value=timeout]");
  await page.selectOption("#operator", "arithmetic");
  await page.fill("#search", "src/");
  const fragment = await fragmentOf(page);
  for (const load of [() => page.reload(), () => open(MIXED, fragment)]) {
    await load();
    assert.deepEqual(await listed(page), ["division", "timeout"]);
    assert.deepEqual(await texts(page, "th[aria-sort=descending]"), ["Detected"]);
    assert.deepEqual([await page.inputValue("#search"), await page.inputValue("#operator")], ["src/", "arithmetic"]);
    assert.ok(await page.isChecked("[value=timeout]"));
    assert.equal(await scheme(page), "dark");
  }
});

atBothWidths("Back returns to the same filters and the same place", async (open) => {
  const page = await open(LONG, "#search=src/tax");
  await page.click("#findings > .more");
  const row = ".findings .title a:has-text('tax30')";
  await page.locator(row).scrollIntoViewIfNeeded();
  const [rows, offset] = [await listed(page), await offsetOf(page, row)];
  assert.equal(rows.length, 30);
  await page.click(row);
  await page.fill("#search", "ledger");
  await page.goBack();
  await page.locator(row).waitFor();
  assert.equal(await page.inputValue("#search"), "src/tax");
  assert.deepEqual([await listed(page), await offsetOf(page, row)], [rows, offset]);

  await page.goto("about:blank");
  await page.goBack();
  assert.deepEqual([await listed(page), await offsetOf(page, row)], [rows, offset]);
});

atBothWidths("the way back from the source leads to the link that was followed", async (open) => {
  for (const [link, ...way] of [
    ["#findings > ol > li:nth-child(9) a", "Escape", "Escape"],
    ["#findings > ol > li:nth-child(7) a", "j", "Back"],
    ["#files tr:nth-child(15) a", "Tab", "Enter"],
    ["#worst a", "Reload", "Back"],
  ]) {
    const page = await open(LONG);
    await page.locator(link).first().focus();
    await press(page, "Enter");
    for (const key of way) await (key === "Back" ? page.goBack() : key === "Reload" ? page.reload() : press(page, key));
    await assertInView(page, `${link}:focus`);
  }
});

atBothWidths("Tab and Shift+Tab between the source and the panel scroll nothing", async (open) => {
  const page = await open(LONG, "#mutant=line-400");
  const offset = await offsetOf(page, lineOf(400));
  await press(page, "Shift+Tab");
  await assertInView(page, `${lineOf(400)} .pin:focus`);
  await press(page, "Tab");
  await assertInView(page, "#detail:focus");
  assert.equal(await offsetOf(page, lineOf(400)), offset);

  await press(page, "Escape");
  const withNoPanel = await offsetOf(page, lineOf(400));
  await page.focus(".crumbs a");
  await press(page, "Tab");
  await assertInView(page, ".pin:focus");
  assert.equal(await offsetOf(page, lineOf(400)), withNoPanel);
});

atBothWidths("a reload keeps the place in a file", async (open) => {
  const page = await open(LONG, `#file=${LEDGER}&line=610`);
  await page.locator("main").evaluate((pane) => pane.scrollBy(0, 700));
  const offset = await offsetOf(page, lineOf(630));
  await page.reload();
  assert.equal(await offsetOf(page, lineOf(630)), offset);
});

atBothWidths("the keyboard walks the mutants and goes back", async (open) => {
  const page = await open(MIXED);
  for (const [key, id] of [["j", "boundary"], ["j", "division"], ["j", "boundary"], ["k", "division"]]) {
    await page.keyboard.press(key);
    await shows(page, "#detail", `--id ${id}`);
  }
  await page.keyboard.press("Escape");
  await page.locator("#detail").waitFor({ state: "hidden" });
  await page.keyboard.press("Escape");
  await shows(page, "table", "src/tax.rs");
});

atBothWidths("j goes on from the mutant that Esc closed, or from the line on show", async (open) => {
  const page = await open(LONG, "#mutant=line-600");
  await press(page, "Escape");
  await assertInView(page, `${lineOf(600)} .pin:focus`);
  await press(page, "j");
  assert.equal(await fragmentOf(page), "#mutant=line-610");
  await press(page, "Escape", "Escape", "k");
  assert.equal(await fragmentOf(page), "#mutant=line-600");
  await open(LONG, `#file=${LEDGER}&line=405`);
  await press(page, "j");
  assert.equal(await fragmentOf(page), "#mutant=line-410");
});

atBothWidths("the keyboard reaches the panel, which starts at its top for each mutant", async (open) => {
  const page = await open(LONG, `#file=${LEDGER}`);
  await press(page, "j", "Tab", "Tab", "Enter", "Enter");
  assert.equal(await fragmentOf(page), "#mutant=line-270");
  await page.click(".tests + .more");
  await press(page, "j");
  await page.locator("#detail").evaluate((panel) => {
    window.scrolled = new Promise((resolve) => panel.addEventListener("scrollend", resolve));
  });
  await press(page, "PageDown");
  await page.evaluate(() => window.scrolled.then(() => {}));
  assert.ok((await panelOffset(page)) > 0);
  await press(page, "j");
  assert.equal(await panelOffset(page), 0);
  await assertInView(page, "#detail h2");
});
