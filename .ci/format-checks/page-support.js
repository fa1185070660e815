// Opens the HTML report in headless Chromium, at the width of a phone and of a laptop.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { render, scratch, write } from "./support.js";

export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

const SCREENS = [
  { viewport: { width: 390, height: 700 }, isMobile: true, hasTouch: true },
  { viewport: { width: 1280, height: 720 } },
];
/** One tab for each screen serves all of a file's tests, since a new tab costs more than most tests. */
const tabs = await Promise.all(SCREENS.map((screen) => browser.newPage({ ...screen, offline: true })));

let loads = 0;
const urls = new WeakMap();
function urlOf(report) {
  if (!urls.has(report)) {
    urls.set(report, pathToFileURL(`${write(scratch(), { "r.html": render(report, "html") })}/r.html`).href);
  }
  return urls.get(report);
}

/** Loads the report afresh, from a file. A script error or a request for anything else fails the test. */
async function open(page, faults, report, fragment = "") {
  // A new query makes this a load and not a jump within the page.
  const url = `${urlOf(report)}?${loads++}`;
  for (const event of ["pageerror", "console", "request"]) page.removeAllListeners(event);
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url + fragment);
  return page;
}

/** Runs `body` once for each screen. It gets a function that opens a report in that screen's tab. */
export function atBothWidths(name, body) {
  for (const page of tabs) {
    test(`${name} (${page.viewportSize().width} px)`, async () => {
      const faults = [];
      await page.emulateMedia({ colorScheme: "light" });
      await body((...what) => open(page, faults, ...what));
      assert.deepEqual(faults, []);
    });
  }
}

export const texts = (page, selector) => page.locator(selector).allTextContents();
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const fragmentOf = (page) => page.evaluate(() => location.hash);
export const lineOf = (number) => `.line[data-number="${number}"]`;

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** The ids that lead the overview's rows. */
export const listed = (page) =>
  page.$$eval(".findings .title a", (links) => links.map(({ hash }) => new URLSearchParams(hash.slice(1)).get("mutant")));

/** On a phone, all filters but the search are behind a button. */
export async function unfoldFilters(page) {
  if (!(await page.isVisible("#operator"))) await page.click("#unfold");
}

/** Waits for the frames in which lines near the screen are drawn, and may move the others. */
export const settled = (page) => page.evaluate(async () => {
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
});

/** Fails unless the element is on the screen, with nothing over it, once the page has settled. */
export async function assertInView(page, selector) {
  await settled(page);
  const isUncovered = await page.locator(selector).first().evaluate((element) => {
    const { x, y, width, height } = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
  assert.ok(isUncovered, `${selector} is not in view`);
}

/** The element's distance from the top of the main pane, in whole pixels. */
export async function offsetOf(page, selector) {
  await settled(page);
  const [box, pane] = await Promise.all([selector, "main"].map((it) => page.locator(it).first().boundingBox()));
  return Math.round(box.y - pane.y);
}
