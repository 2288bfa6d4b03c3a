import assert from "node:assert/strict";
import {
  assertContainsText,
  assertInView,
  LAPTOP,
  PHONE,
  runStatelearn,
  SPECIAL_CHARACTER_NAMES,
  testPage,
  writeTraces,
} from "./harness.js";

writeTraces("train.jsonl", [["open", "read", "close"]]);
writeTraces("test.jsonl", [
  ["open", "read", "close"],
  ["open", "close"],
  ["open", "close"],
  ["open", "read"],
  ...SPECIAL_CHARACTER_NAMES.map((name) => ["open", name]),
]);
runStatelearn("learn", "train.jsonl", "--method", "pta", "-o", "model.json");
runStatelearn("check", "model.json", "test.jsonl", "-o", "report.html");

testPage("each cause is shown on the machine, with its lines", "report.html", async (page) => {
  await assertContainsText(page, "main > h2", "8 of 9 traces failed, for 7 causes");
  await assertContainsText(page, "main > h2", "7 invalid, 1 unfinished");
  await page.locator("main a").first().press("Enter");
  await assertContainsText(page, ":target h2", "saw close in state s1, expected read");
  await assertContainsText(page, ":target .label.failure", "close");
  await assertContainsText(page, ":target .state.focus .name", "s1");
  await assertContainsText(page, ":target table", "test.jsonl:3");
  assert.equal(await page.locator("section .state.failure").count(), 7);
});

testPage("special characters in names are escaped", "report.html", async (page) => {
  for (const name of SPECIAL_CHARACTER_NAMES) await assertContainsText(page, "mark", name);
});

const longTrace = Array.from({ length: 14 }, (_, index) => `${index}_${"long_name_".repeat(6)}`);
writeTraces("long.jsonl", [longTrace]);
writeTraces("long-test.jsonl", [longTrace.toSpliced(-2, 1)]);
runStatelearn("learn", "long.jsonl", "--method", "pta", "-o", "long.json");
runStatelearn("check", "long.json", "long-test.jsonl", "-o", "long.html");

for (const device of [LAPTOP, PHONE]) {
  const { width } = device.viewport;
  const checkLayout = async (page) => {
    await page.click("main a");
    await assertInView(page, ":target .label.failure");
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
  };
  testPage(`an opened cause shows its failure at ${width} px`, "long.html", checkLayout, device);
}
