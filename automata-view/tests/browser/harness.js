// Generates pages with the statelearn binary and opens them in the browser that STATELEARN_BROWSER
// names. Every test also fails on a console error or on any request other than for the page itself.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
// Playwright 1.65 and later send `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 lacks.
import { firefox } from "playwright-core-firefox";

const repositoryRoot = path.join(import.meta.dirname, "../../..");
const binaryPath = process.env.STATELEARN ?? path.join(repositoryRoot, "target/debug/statelearn");
const outputDirectory = mkdtempSync(path.join(tmpdir(), "statelearn-pages-"));
const browserName = process.env.STATELEARN_BROWSER ?? "chromium";
const executablePath = process.env.PATH.split(path.delimiter)
  .map((directory) => path.join(directory, browserName))
  .find(existsSync);
// The channel selects WebDriver BiDi, which drives an unpatched Firefox.
const browser = await (browserName === "firefox"
  ? firefox.launch({ executablePath, channel: "moz-firefox" })
  : chromium.launch({ executablePath }));

after(async () => {
  await browser.close();
  rmSync(outputDirectory, { recursive: true });
});

export const SPECIAL_CHARACTER_NAMES = [
  "</script><script>console.error(1)</script>",
  'say "hi", twice',
  "back\\slash",
  "🚀",
  "<img src=x>&amp;<!--",
];

export const getFixturePath = (name) => path.join(repositoryRoot, "fixtures", name);

export function readFile(name) {
  return readFileSync(path.join(outputDirectory, name), "utf8");
}

export function writeFile(name, content) {
  writeFileSync(path.join(outputDirectory, name), content);
}

export function writeTraces(name, traces, label = true) {
  writeFile(name, traces.map((events) => `${JSON.stringify({ events, label })}\n`).join(""));
}

/** Runs statelearn with `args`. Exit code 1 reports a failing trace or a difference, not an error. */
export function runStatelearn(...args) {
  const { status, stdout, stderr } = spawnSync(binaryPath, args, {
    cwd: outputDirectory,
    encoding: "utf8",
  });
  assert.ok(status === 0 || status === 1, stderr);
  return { status, stdout };
}

export const LAPTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 750 }, hasTouch: true };

export function testPage(title, file, runAssertions, device = LAPTOP) {
  test(title, async () => {
    const page = await browser.newPage(device);
    const url = pathToFileURL(path.join(outputDirectory, file)).href;
    const errors = [];
    page.on("console", (message) => errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("request", (request) => request.url() === url || errors.push(request.url()));
    page.setDefaultTimeout(20_000);
    try {
      await page.goto(url);
      await runAssertions(page);
    } finally {
      await page.close();
      assert.deepEqual(errors, []);
    }
  });
}

/** Like `testPage`, for emulation that Playwright does not provide in Firefox. */
export const testChromiumPage = browserName === "chromium" ? testPage : (title) => test.skip(title);

/** Asserts that the centre of each match of `selector` is neither scrolled away nor clipped. */
export async function assertInView(page, selector) {
  const results = await page.$$eval(selector, (elements) =>
    elements.map((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      const hits = document.elementsFromPoint(x + width / 2, y + height / 2);
      return hits.some((hit) => element.contains(hit));
    }),
  );
  assert.ok(results.length > 0 && results.every(Boolean), `${selector} in view: ${results}`);
}

export async function assertContainsText(page, selector, text) {
  const content = (await page.locator(selector).allTextContents()).join("\n");
  assert.ok(content.includes(text), `${selector} does not contain "${text}" in:\n${content}`);
}
