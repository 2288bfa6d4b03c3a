// The details panel of the selected state.

import { createElement, createLinkButton, createNote, formatCount } from "./dom.js";
import {
  formatLabel,
  getAccessWord,
  getOutgoingTransitions,
  isAccepting,
  model,
} from "./machine.js";
import { formatTrace } from "./trace.js";

const MAX_LISTED_TRANSITIONS = 1000;

/**
 * @param {number} state
 * @returns {string}
 */
function describeStateOutput(state) {
  if (model.kind === "dfa")
    return isAccepting(state) ? "A trace may end here." : "A trace may not end here.";
  return model.kind === "moore" ? `Output: ${model.outputs[model.stateOutputs[state]]}` : "";
}

/**
 * @param {string[]} headings
 * @param {(HTMLElement | string)[][]} rows
 * @returns {HTMLElement}
 */
function createTable(headings, rows) {
  const head = createElement("tr", ...headings.map((heading) => createElement("th", heading)));
  const body = rows.map((cells) =>
    createElement("tr", ...cells.map((cell) => createElement("td", cell))),
  );
  return createElement("table", createElement("thead", head), createElement("tbody", ...body));
}

/**
 * @param {number} state
 * @param {{selectState: (state: number) => void, appendEvent: (event: string) => void}} actions
 * @returns {HTMLElement[]}
 */
export function renderStateDetails(state, { selectState, appendEvent }) {
  const transitions = getOutgoingTransitions(state).sort((a, b) => b.count - a.count);
  const endCount = model.ends?.[state] ?? 0;
  const visitCount = transitions.reduce((sum, transition) => sum + transition.count, endCount);
  const endSummary = model.probabilities ? "" : `; ${formatCount(endCount, "trace")} ended here`;
  const countSummary = model.counts ? `${formatCount(visitCount, "visit")}${endSummary}.` : "";
  const headings = [{ dfa: "Event", moore: "Input", mealy: "Input / output" }[model.kind], "To"];
  if (model.probabilities) headings[0] += ": probability";
  if (model.counts) headings.push("Times");
  const listedTransitions = transitions.slice(0, MAX_LISTED_TRANSITIONS);
  const rows = listedTransitions.map((transition) => {
    const event = createLinkButton(formatLabel(transition), () =>
      appendEvent(model.inputs[transition.input]),
    );
    const cells = [
      event,
      createLinkButton(model.states[transition.to], () => selectState(transition.to)),
    ];
    const count = model.counts ? [transition.count.toLocaleString("en")] : [];
    return [...cells, ...count];
  });
  const durationRows = listedTransitions.flatMap((transition) =>
    transition.durations?.[0] ? [[formatLabel(transition), ...transition.durations]] : [],
  );
  const durationTable = createTable(["Time until", "Median", "p99", "Limit"], durationRows);
  const truncationNote =
    transitions.length > rows.length
      ? ` The first ${rows.length} are listed; search for the rest.`
      : "";
  return [
    Object.assign(createElement("h2", `State ${model.states[state]}`), { tabIndex: -1 }),
    createElement(
      "p",
      "Access word: ",
      createElement("code", formatTrace(getAccessWord(state)) || "ε (the start)"),
    ),
    createElement("p", `${describeStateOutput(state)} ${countSummary}`),
    createNote(
      `${formatCount(transitions.length, "transition")}. Choose one to add it to the trace.${truncationNote}`,
    ),
    createTable(headings, rows),
    ...(durationRows.length > 0 ? [durationTable] : []),
  ];
}
