// The HTML report: the picture that it opens on, and the packages.

import assert from "node:assert/strict";

import { assertInView, atBothWidths, fragmentOf, listed, texts } from "./page-support.js";
import { large, wide, workspace } from "./reports.js";

const [WORKSPACE, WIDE] = [workspace(), wide(3400)];
const tile = (path) => `.tile[title^="${path}:"]`;

atBothWidths("the first screen has a picture of the scores, and names the worst files", async (open) => {
  const page = await open(WORKSPACE);
  const paths = ["cli/main.rs", "shop/cart/total.rs", "shop/tax.rs"];
  for (const path of paths) await assertInView(page, tile(path));
  await assertInView(page, "#worst a");
  assert.deepEqual(await texts(page, "#worst a"), paths);

  const area = async (path) => page.locator(tile(path)).boundingBox().then(({ width, height }) => width * height);
  assert.equal(((await area("shop")) / (await area("cli"))).toFixed(1), "3.0");
  const colour = (path) => page.locator(tile(path)).evaluate((it) => getComputedStyle(it).backgroundColor);
  const [none, most, same] = await Promise.all(paths.map(colour));
  assert.ok(none !== most && most === same, `${none} ${most} ${same}`);
});

atBothWidths("a click on the picture leads into a package, a folder and a function", async (open) => {
  const page = await open(WORKSPACE);
  await page.click(`${tile("shop")} b`);
  assert.deepEqual(await listed(page), ["tax0", "cart0", "cart1"]);
  await page.click(`${tile("shop/cart")} b`);
  assert.equal(await fragmentOf(page), "#package=shop&folder=shop/cart");
  await page.click(tile("cart_1"));
  await assertInView(page, ".line.target");
  await page.getByRole("link", { name: "All folders" }).click();
  assert.doesNotMatch(await fragmentOf(page), /folder/);
});

atBothWidths("each package has a score", async (open) => {
  const page = await open(WORKSPACE);
  assert.deepEqual(await texts(page, "#packages td"), ["cli", "0.0%", "4", "0", "0", "shop", "75.0%", "3", "0", "9"]);
  await open(large(1));
  assert.equal(await page.locator("#packages").count(), 0);
});

atBothWidths("with 10,000 mutants in 3,400 files, the tiles are few and stay in the picture", async (open) => {
  const page = await open(WIDE);
  assert.ok((await page.locator("*").count()) < 4000);
  const strays = await page.locator(".picture").evaluate((picture) => [...picture.children].filter((it) =>
    !(it.offsetLeft + it.offsetWidth <= picture.clientWidth + 1 && it.offsetTop + it.offsetHeight <= picture.clientHeight + 1)).length);
  assert.equal(strays, 0);
  assert.equal(await page.locator(".tile:not([tabindex])").count(), 12);
});
