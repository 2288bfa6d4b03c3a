import assert from "node:assert/strict";
import {
  assertContainsText,
  getFixturePath,
  PHONE,
  runStatelearn,
  SPECIAL_CHARACTER_NAMES,
  testChromiumPage,
  testPage,
  writeFile,
  writeTraces,
} from "./harness.js";

writeFile("file.txt", "open read close\nopen read close\nopen close\n");
runStatelearn("learn", "file.txt", "--method", "pta", "-o", "file.html", "-o", "file.svg");

const getTransform = (page) => page.locator("#canvas > svg").evaluate((svg) => svg.style.transform);

testPage("selecting a state shows its word, counts and transitions", "file.html", async (page) => {
  await page.click('.state[data-state="1"]');
  await assertContainsText(page, "#details", "Access word: open");
  await assertContainsText(page, "#details", "3 visits; 0 traces ended here");
  const cells = await page.locator("#details td").allTextContents();
  assert.deepEqual(cells, ["read", "s3", "2", "close", "s2", "1"]);
});

runStatelearn("learn", getFixturePath("orders.csv"), "-o", "timed.html");

testPage("selecting a state shows its durations", "timed.html", async (page) => {
  await page.click('.state[data-state="4"]');
  const cells = await page.locator("#details table:last-of-type td").allTextContents();
  assert.deepEqual(cells, ["ship", "3.61h", "8.33h", "15.6h"]);
});

testPage("a typed trace runs, and reports the failure cause", "file.html", async (page) => {
  await page.fill("#trace", "open, read close");
  await assertContainsText(page, "#verdict", "✓ Accepted in s4");
  assert.equal(await page.locator(".edge.focus").count(), 3);
  await page.fill("#trace", "open open");
  await assertContainsText(page, "#verdict", "✕ Saw open in state s1, expected read or close.");
  await page.fill("#trace", "open");
  await assertContainsText(
    page,
    "#verdict",
    "Unfinished: ended in state s1, expected read or close",
  );
  await page.fill("#trace", "open seek");
  await assertContainsText(page, "#verdict", "Saw seek, which is not in the model's alphabet");
});

testPage("playback steps through the trace from the start state", "file.html", async (page) => {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.fill("#trace", "open close");
  await page.keyboard.press("Control+Enter");
  for (const state of ["s0", "s1", "s2", "s2"]) {
    await assertContainsText(page, ".state.focus .name", state);
    await page.clock.runFor(700);
  }
});

testPage("search, selection and running work by keyboard alone", "file.html", async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("CLO");
  await assertContainsText(page, "#results", "2 results");
  assert.equal(await page.locator(".label.found").count(), 2);
  await page.keyboard.press("Enter");
  await assertContainsText(page, "#details h2", "State s3");
  await page.locator("#details button").first().press("Enter");
  assert.equal(await page.inputValue("#trace"), "open read close");
  assert.equal(await page.locator(":focus").textContent(), "State s4");
});

testPage("the diagram pans and zooms", "file.html", async (page) => {
  const transforms = [await getTransform(page)];
  await page.mouse.move(300, 150);
  await page.mouse.down();
  await page.mouse.move(360, 190, { steps: 3 });
  await page.mouse.up();
  transforms.push(await getTransform(page));
  for (const key of ["+", "ArrowLeft"]) {
    await page.press("#canvas", key);
    transforms.push(await getTransform(page));
  }
  assert.equal(new Set(transforms).size, 4);
  await page.press("#canvas", "0");
  assert.equal(await getTransform(page), transforms[0]);
});

for (const [file, selector, property] of [
  ["file.html", "body", "backgroundColor"],
  ["file.svg", ".paper", "fill"],
]) {
  testChromiumPage(`${file} follows the theme`, file, async (page) => {
    const getBackgroundColor = () =>
      page.$eval(selector, (node, name) => getComputedStyle(node)[name], property);
    assert.equal(await getBackgroundColor(), "rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await getBackgroundColor(), "rgb(20, 24, 31)");
  });
}

writeTraces("special.jsonl", [SPECIAL_CHARACTER_NAMES]);
runStatelearn("learn", "special.jsonl", "--method", "pta", "-o", "special.html");

testPage("special characters in names are escaped and parsed", "special.html", async (page) => {
  for (const text of [
    SPECIAL_CHARACTER_NAMES.join(" "),
    SPECIAL_CHARACTER_NAMES.map((name) => JSON.stringify(name)).join(","),
  ]) {
    await page.fill("#trace", text);
    await assertContainsText(page, "#verdict", "✓ Accepted");
  }
  for (const name of SPECIAL_CHARACTER_NAMES) {
    await assertContainsText(page, "#steps", name);
    await assertContainsText(page, "#canvas", name);
  }
  await page.click("#neighbourhood");
  await assertContainsText(page, "#canvas", SPECIAL_CHARACTER_NAMES.at(-1));
});

const edges = Array.from({ length: 4000 }, (_, n) => {
  return `s${n} -> s${(n + 1) % 4000} [label="next/ok"]; s${n} -> s${(n * 2) % 4000} [label="twice/ok"]`;
});
writeFile("large.dot", `digraph { __start0 -> s0; ${edges.join("\n")} }`);
runStatelearn("show", "large.dot", "-o", "large.html");

testPage(
  "a state outside the overview is shown in its neighbourhood",
  "large.html",
  async (page) => {
    await assertContainsText(page, "#notes", "of 4,000 states");
    await page.fill("#search", "s3210");
    await page.keyboard.press("Enter");
    const names = await page.locator("#canvas .name").allTextContents();
    assert.deepEqual(names.sort(), ["s1605", "s2420", "s3209", "s3210", "s3211", "s3605"]);
    await page.locator("#canvas .state", { hasText: "s3211" }).click();
    await assertContainsText(page, "#details h2", "State s3211");
    await page.fill("#trace", await page.textContent("#details code"));
    await assertContainsText(page, "#verdict", "Ends in s3211");
  },
);

testPage("clicking a step pauses the playback", "file.html", async (page) => {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.fill("#trace", "open read close");
  await page.click("#play");
  await page.click("#steps li:first-child button");
  await page.clock.runFor(3000);
  await assertContainsText(page, "#details h2", "State s1");
});

testPage("replacing a trace is announced and can be undone", "file.html", async (page) => {
  await page.fill("#trace", "open read close");
  await page.click("#steps li:first-child button");
  await page.click("#details button:text-is('read')");
  assert.equal(await page.inputValue("#trace"), "open read close");
  await page.click('.state[data-state="1"]');
  await page.click("#details button:text-is('close')");
  assert.equal(await page.inputValue("#trace"), "open close");
  await assertContainsText(page, "#undo", "A new trace starts");
  await page.click("#undo button");
  assert.equal(await page.inputValue("#trace"), "open read close");
});

writeTraces("names.jsonl", [["Confirm receipt", "T02 Check confirmation", "T04 Send letter"]]);
runStatelearn("learn", "names.jsonl", "--method", "pta", "-o", "names.html");

testPage("a misspelt name is reported whole, with the nearest one", "names.html", async (page) => {
  for (const separator of [", ", "\n", " "]) {
    const events = ["Confirm receipt", "T02 Check confirmaton", "T04 Send letter"];
    await page.fill("#trace", events.join(separator));
    await assertContainsText(page, "#verdict", "Saw T02 Check confirmaton, which");
    await assertContainsText(page, "#hint", "The nearest event is T02 Check confirmation.");
  }
});

testPage("names are completed, and the trace survives a reload", "names.html", async (page) => {
  await page.focus("#trace");
  for (const fragment of ["conf", "conf", "send l"]) {
    await page.keyboard.type(fragment);
    await page.keyboard.press("Tab");
  }
  await page.reload();
  const expected = "Confirm receipt\nT02 Check confirmation\nT04 Send letter\n";
  assert.equal(await page.inputValue("#trace"), expected);
  await assertContainsText(page, "#verdict", "✓ Accepted");
});

writeFile(
  "outputs.dot",
  'digraph { __start0 -> a; a -> b [label="insert/INSERT_OK"]; b -> a [label="pin/OK"] }',
);
runStatelearn("show", "outputs.dot", "-o", "outputs.html");

testPage("an exact match of an output is the first result", "outputs.html", async (page) => {
  await page.fill("#search", "OK");
  await assertContainsText(page, "#results li:first-child", "pin / OK");
});

async function checkPinch(page) {
  const getWidth = async () => (await page.locator("#canvas > svg").boundingBox()).width;
  const initialWidth = await getWidth();
  const session = await page.context().newCDPSession(page);
  for (const [type, offset] of [
    ["touchStart", 40],
    ["touchMove", 60],
    ["touchMove", 80],
    ["touchEnd", 80],
  ]) {
    const touchPoints = [-1, 1].map((side, id) => ({ id, x: 195 + side * offset, y: 250 }));
    await session.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  assert.equal(Math.round((10 * (await getWidth())) / initialWidth), 20);
}

testChromiumPage("a pinch zooms", "file.html", checkPinch, PHONE);
