import assert from "node:assert/strict";
import {
  assertContainsText,
  assertInView,
  getFixturePath,
  LAPTOP,
  PHONE,
  runStatelearn,
  SPECIAL_CHARACTER_NAMES,
  testPage,
  writeFile,
  writeTraces,
} from "./harness.js";

/** Steps forwards until the sentence contains `text`. */
async function advanceUntilSentence(page, text) {
  while (!(await page.textContent("#sentence")).includes(text)) {
    assert.equal(
      await page.getAttribute("#next", "aria-disabled"),
      "false",
      `no step contains ${text}`,
    );
    await page.keyboard.press("ArrowRight");
  }
}

const getTextContents = (page, selector) => page.locator(selector).allTextContents();

const tryArguments = ["--try", "b b", "--try", "a b b"];
runStatelearn(
  "probe",
  "--model",
  getFixturePath("even.dot"),
  "--method",
  "lstar",
  ...tryArguments,
  "--explain",
  "lstar.html",
);

testPage("buttons and keys step forwards and backwards", "lstar.html", async (page) => {
  const firstSentence = await page.textContent("#sentence");
  await page.click("#next");
  await page.keyboard.press("ArrowRight");
  await assertContainsText(page, "#position", "Step 3 of");
  await page.click("#back");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await page.textContent("#sentence"), firstSentence);
  await page.keyboard.press("End");
  await assertContainsText(page, "#sentence", "The finished model has 4 states");
  await page.keyboard.press("Home");
  await assertContainsText(page, "#position", "Step 1 of");
});

testPage("L* marks each defect, hypothesis and counterexample", "lstar.html", async (page) => {
  await assertContainsText(page, "#panel", "Queries");
  await advanceUntilSentence(page, "Not closed");
  assert.deepEqual(await getTextContents(page, "#panel tr.focus th"), ["a"]);
  await advanceUntilSentence(page, "Counterexample b b");
  assert.deepEqual(await getTextContents(page, "#canvas .name"), ["ε", "a"]);
  await assertContainsText(page, "#canvas .label.focus", "[2] b");
  await advanceUntilSentence(page, "Not consistent");
  assert.deepEqual(await getTextContents(page, "#panel tr:has-text('equal rows') th"), ["a", "b"]);
  assert.deepEqual(await getTextContents(page, "#panel td.focus"), ["1", "0"]);
  await advanceUntilSentence(page, "equivalent");
  assert.equal(await page.locator("#canvas .state").count(), 4);
});

writeFile("labelled.txt", "5 2\n1 0\n1 2 a b\n1 4 a b a b\n0 1 a\n0 1 b\n");
runStatelearn("learn", "labelled.txt", "--method", "edsm", "--explain", "edsm.html");

testPage("the prefix tree grows trace by trace", "edsm.html", async (page) => {
  const stateCounts = [];
  for (let trace = 0; trace < 5; trace++) {
    stateCounts.push(await page.locator("#canvas .state:visible").count());
    await page.click("#next");
  }
  assert.deepEqual(stateCounts, [1, 3, 5, 5, 6]);
});

testPage("EDSM shows colours, scores, reasons and decisions", "edsm.html", async (page) => {
  await advanceUntilSentence(page, "Round 1");
  assert.deepEqual(await getTextContents(page, "#canvas .red .name"), ["q0"]);
  assert.deepEqual(await getTextContents(page, "#canvas .blue .name"), ["q1", "q2"]);
  await assertContainsText(page, "#panel", "invalid, red accepts and blue rejects");
  await advanceUntilSentence(page, "[q1] is promoted to red");
  await advanceUntilSentence(page, "merges into");
  await assertContainsText(page, "#panel tr.focus", "score");
});

writeFile("plain.txt", "open read read close\nopen close\n");
runStatelearn("learn", "plain.txt", "--method", "k-tails", "-k", "1", "--explain", "tails.html");

testPage("k-tails compares two tails, then merges and folds", "tails.html", async (page) => {
  await advanceUntilSentence(page, "differ");
  await assertContainsText(page, "#panel tr.focus", "≠");
  await advanceUntilSentence(page, "are the same");
  assert.equal(await page.locator("#panel tr.focus").count(), 0);
  await advanceUntilSentence(page, "merges into");
  const initialStateCount = await page.locator("#canvas .state").count();
  await advanceUntilSentence(page, "folded in");
  assert.ok((await page.locator("#canvas .state").count()) < initialStateCount);
});

writeTraces("special.jsonl", [SPECIAL_CHARACTER_NAMES]);
runStatelearn("learn", "special.jsonl", "--method", "k-tails", "--explain", "special.html");

testPage("special characters in names are escaped", "special.html", async (page) => {
  for (const name of SPECIAL_CHARACTER_NAMES) {
    await assertContainsText(page, "#canvas", name);
    await assertContainsText(page, "#sentence", name);
  }
  await advanceUntilSentence(page, "The finished model");
});

testPage("L* shows the table that each sentence describes", "lstar.html", async (page) => {
  await assertContainsText(page, "#method", "Angluin's L*");
  await advanceUntilSentence(page, "Not closed");
  await page.click("#next");
  assert.deepEqual(await getTextContents(page, "#panel tr:has(td.focus) th"), ["a a", "a b"]);
  await advanceUntilSentence(page, "new prefixes are added to S: b, b b.");
  const accessWords = await getTextContents(page, "#panel tbody:first-of-type th[scope=row]");
  assert.deepEqual(accessWords, ["ε", "a", "b", "b b"]);
  assert.deepEqual(new Set(await getTextContents(page, "#panel td.focus")), new Set(["?"]));
});

testPage("the address names the step", "lstar.html", async (page) => {
  await page.click("#next");
  await page.reload();
  await assertContainsText(page, "#position", "Step 2 of");
  await page.goto(page.url().replace("#step-2", "#step-7"));
  await page.getByText("Step 7 of").waitFor();
  await page.goBack();
  await page.getByText("Step 2 of").waitFor();
});

function recordReplay(file, fixture, ...options) {
  runStatelearn("learn", getFixturePath(fixture), ...options, "--explain", file);
}

recordReplay("orders.html", "orders.csv", "--method", "k-tails", "-k", "1");
recordReplay("sessions.html", "sessions.abbadingo", "--method", "edsm");
recordReplay("vending.html", "vending.abbadingo", "--method", "edsm");

testPage("the last step shows every state and its origin", "orders.html", async (page) => {
  await assertContainsText(page, "#panel h2", "k-tails with k = 1");
  await assertContainsText(page, "#idea", "the same tail");
  await page.click("#last");
  const stateCount = Number(/has (\d+) states/.exec(await page.textContent("#sentence"))[1]);
  assert.equal(await page.locator("#canvas .state").count(), stateCount);
  await assertInView(page, "#canvas .state");
  assert.equal(await page.locator("#panel tbody tr").count(), stateCount);
  await assertContainsText(page, "#panel tbody tr:first-child", "s0q0");
});

testPage("EDSM explains its colours, scores, ties and counts", "sessions.html", async (page) => {
  await advanceUntilSentence(page, "Round 6");
  await assertContainsText(page, "#notes", "Red states (square) belong to the result");
  await assertContainsText(page, "#panel", "The score counts");
  const outcomes = await getTextContents(page, "#panel td:nth-child(4)");
  const scores = outcomes.map((text) => Number(/^score (\d+)/.exec(text)?.[1] ?? -1));
  assert.ok(new Set(scores).size > 1);
  assert.deepEqual(
    scores,
    scores.toSorted((a, b) => b - a),
  );
  await advanceUntilSentence(page, "a tie goes to the lowest-numbered");
  await page.click("#last");
  await assertContainsText(page, "#notes", "Only positive traces are counted: ×0");
});

testPage("each listed join of a fold is in the picture", "sessions.html", async (page) => {
  await advanceUntilSentence(page, "merges into");
  const rows = await page.locator("#panel tr[data-states]").all();
  assert.ok(rows.length > 1);
  for (const row of rows) {
    await row.click();
    const [, ...names] = await row.locator("td").allTextContents();
    const labels = await getTextContents(page, "#canvas .state.focus .name");
    assert.deepEqual(labels.filter((label) => label.startsWith("q")).sort(), names.sort());
  }
});

testPage("the user's zoom is kept across a fold", "vending.html", async (page) => {
  const getScale = () => page.$eval("#canvas > svg", (svg) => svg.getScreenCTM().a);
  await advanceUntilSentence(page, "merges into");
  await page.click("#zoom-in");
  const scale = await getScale();
  await page.click("#next");
  assert.ok(Math.abs((await getScale()) - scale) < 0.001);
});

testPage("the lecture fixture's prefix tree fits the screen", "vending.html", async (page) => {
  await advanceUntilSentence(page, "The prefix tree of");
  assert.equal(await page.locator("#canvas.clipped").count(), 0);
  assert.ok(!(await page.textContent("#notes")).includes("leaves out"));
});

/** Visits every step, and measures its smallest text, its framing and the buttons' position. */
function measureSteps() {
  const getBox = (element) => element.getBoundingClientRect();
  const [next, canvas] = ["next", "canvas"].map((id) => document.getElementById(id));
  const getTextSize = (text) =>
    Number.parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
  const isInCanvas = (state) => {
    const [inner, outer] = [getBox(state), getBox(canvas)];
    const isInRow = inner.left >= outer.left && inner.right <= outer.right;
    return isInRow && inner.top >= outer.top && inner.bottom <= outer.bottom;
  };
  const steps = [];
  for (let isLast = false; !isLast; next.click()) {
    const focused = [...canvas.querySelectorAll(".state.focus .body")];
    steps.push({
      textSize: Math.min(...[...canvas.querySelectorAll("text, tspan")].map(getTextSize), 99),
      isFramed: focused.length === 0 || focused.some(isInCanvas),
      buttonTop: getBox(next).top,
      pageHeight: document.documentElement.scrollHeight,
    });
    isLast = next.ariaDisabled === "true";
  }
  return steps;
}

for (const file of ["orders.html", "sessions.html", "lstar.html"]) {
  for (const device of [LAPTOP, PHONE]) {
    const { width, height } = device.viewport;
    const checkSteps = async (page) => {
      const steps = await page.evaluate(measureSteps);
      for (const [index, { textSize, ...layout }] of steps.entries()) {
        assert.ok(textSize >= 11, `step ${index + 1} has text of ${textSize} px`);
        const expected = { isFramed: true, buttonTop: steps[0].buttonTop, pageHeight: height };
        assert.deepEqual({ index, ...layout }, { index, ...expected });
      }
    };
    testPage(`each step of ${file} is legible at ${width} px`, file, checkSteps, device);
  }
}
