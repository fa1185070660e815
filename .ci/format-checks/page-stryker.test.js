// Our output in Stryker's viewer.

import assert from "node:assert/strict";
import test from "node:test";

import { browser, texts } from "./page-support.js";
import { mixed } from "./reports.js";
import { render } from "./support.js";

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
