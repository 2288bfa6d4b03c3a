// Compares the viewer's verdict, reason and failing step with those of `check`.

import assert from "node:assert/strict";
import { readFile, runStatelearn, testPage, writeFile } from "./harness.js";

const RELATIONS = [
  "equal-counts",
  "always-together",
  "never-together",
  "always-followed-by",
  "always-preceded-by",
  "never-followed-by",
  "never-outnumbers",
  "at-most-as-often",
];
const RULES = [
  ...RELATIONS.map((relation) => ({ first: "a", relation, second: "b" })),
  { separation: { after: ["a"], requires: ["c"], before: ["a", "b"] } },
  { separation: { after_start: true, after: ["b"], requires: ["a", "c"], before_end: true } },
  { event: "a", at_most: 1 },
  { event: "a", at_most: 5, reset_by: ["c"] },
  { event: "b", at_least: 2 },
  { event: "b", at_least: 6 },
];

let seed = 1;
function generateInteger(bound) {
  seed = (seed * 48271) % 2147483647;
  return seed % bound;
}

/** Each trace draws from its own subset of the events, so that long repeats occur. */
function generateTrace() {
  const events = ["ab", "aaaab", "abbbb", "aaaaac", "abc", "aabbcd", "abcdex"][generateInteger(7)];
  const generateEvent = () => events[generateInteger(events.length)];
  return Array.from({ length: 1 + generateInteger(12) }, generateEvent).join(" ");
}

const traces = [...new Set(Array.from({ length: 300 }, generateTrace))];
writeFile("traces.txt", traces.join("\n"));
// State t does not accept, `b` cannot occur after u, and no trace is accepted after `e`.
writeFile(
  "machine.dot",
  `digraph { s [shape=doublecircle]; u [shape=doublecircle]; __start0 -> s;
    s -> s [label=a]; s -> s [label=b]; s -> t [label=c]; s -> u [label=d]; s -> sink [label=e];
    t -> s [label=a]; t -> s [label=b]; t -> t [label=c]; u -> u [label=a] }`,
);
runStatelearn("show", "machine.dot", "-o", "machine.json");

/** Returns the verdict and the index of the marked step that the viewer must show for each trace. */
function computeExpectedResults(modelFile) {
  const { stdout } = runStatelearn("check", modelFile, "traces.txt", "--json");
  const results = traces.map(() => ["✓", -1]);
  for (const { cause, traces: findings } of JSON.parse(stdout).causes) {
    const verdict = `✕ ${cause[0].toUpperCase()}${cause.slice(1).replaceAll("`", "")}.`;
    for (const { line, position } of findings) results[line - 1] = [verdict, position];
  }
  return results;
}

function collectViewerResults(texts) {
  const input = document.getElementById("trace");
  return texts.map((text) => {
    input.value = text;
    input.dispatchEvent(new Event("input"));
    const steps = [...document.querySelectorAll("#steps li")];
    return [
      document.getElementById("verdict").textContent.replace(/^✓.*/, "✓"),
      steps.findIndex((step) => step.matches(".bad")),
    ];
  });
}

// Rules in combination test which of several failures is reported.
const ruleSets = [
  ...RULES.map((rule) => [rule]),
  RULES,
  RULES.toReversed(),
  [0, 12, 10, 3, 8].map((index) => RULES[index]),
];

for (const [index, rules] of ruleSets.entries()) {
  const [modelFile, pageFile] = [`rules-${index}.json`, `rules-${index}.html`];
  writeFile(modelFile, JSON.stringify({ ...JSON.parse(readFile("machine.json")), rules }));
  runStatelearn("show", modelFile, "-o", pageFile);

  const name = rules.length === 1 ? JSON.stringify(rules[0]) : `rule set ${index}`;
  testPage(`the viewer gives check's reason for ${name}`, pageFile, async (page) => {
    const expected = computeExpectedResults(modelFile);
    assert.ok(expected.some(([verdict]) => verdict.includes("the rule that")));
    assert.deepEqual(await page.evaluate(collectViewerResults, traces), expected);
  });
}
