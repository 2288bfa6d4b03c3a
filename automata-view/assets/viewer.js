// The viewer's entry point: connects the diagram, search, trace input and details panel.

import { Canvas } from "./canvas.js";
import { runTrace } from "./checker.js";
import { renderStateDetails } from "./details.js";
import {
  createElement,
  createLinkButton,
  createNote,
  formatCount,
  getElement,
  getInputElement,
  renderSentence,
  scrollToCentre,
} from "./dom.js";
import { TraceEditor } from "./editor.js";
import { formatLabel, getAccessWord, model } from "./machine.js";
import { renderNeighbourhood } from "./neighbourhood.js";
import { describeHit, searchModel } from "./search.js";

const MAX_LISTED_HITS = 100;
const PLAY_DELAY_MS = 700;

const canvas = new Canvas(true);
const overview = /** @type {SVGElement} */ (canvas.element.firstElementChild);
const overviewNote = getElement("notes").textContent;
const searchInput = getInputElement("search");
const editor = new TraceEditor(showRun);

let prefersOverview = true;
let selectedState = 0;
let run = runTrace([]);
/** The number of steps of the trace that are highlighted in the diagram. */
let stepCount = 0;
let hits = searchModel("");
let playbackTimer = 0;

/** @param {number} state */
function selectState(state) {
  clearInterval(playbackTimer);
  showState(state);
}

/** @param {number} state */
function showState(state) {
  selectedState = state;
  const details = getElement("details");
  const hadFocus = details.contains(document.activeElement);
  details.replaceChildren(...renderStateDetails(state, { selectState, appendEvent }));
  if (hadFocus) details.querySelector("h2")?.focus();
  updateDiagram();
}

/** Shows the overview if it is preferred and contains `selectedState`, else the neighbourhood. */
function updateDiagram() {
  const showsOverview =
    prefersOverview && overview.querySelector(`[data-state="${selectedState}"]`) !== null;
  const neighbourhood = showsOverview
    ? undefined
    : renderNeighbourhood(selectedState, run.steps[stepCount - 1]);
  if (neighbourhood || !overview.isConnected)
    canvas.showDiagram(neighbourhood?.diagram ?? overview);
  getElement("notes").textContent = neighbourhood?.note ?? overviewNote;
  getElement("overview").ariaPressed = String(showsOverview);
  getElement("neighbourhood").ariaPressed = String(!showsOverview);
  updateHighlights();
  const state = canvas.element.querySelector(".state.focus");
  if (state) canvas.panIntoView(state);
}

function updateHighlights() {
  const traversedKeys = new Set(
    run.steps.slice(0, stepCount).map(({ from, to }) => `${from} ${to}`),
  );
  const failedStep = run.steps.slice(0, stepCount)[run.failure?.position ?? -1];
  const failedKey = failedStep && `${failedStep.from} ${failedStep.to}`;
  const matchedKeys = new Set(
    hits.map(({ state, transition }) => (transition ? `${state} ${transition.to}` : `${state}`)),
  );
  for (const group of canvas.element.querySelectorAll("g")) {
    const { state, from, to } = group.dataset;
    const key = state ?? `${from} ${to}`;
    group.classList.toggle("focus", key === `${selectedState}` || traversedKeys.has(key));
    group.classList.toggle("failure", key === failedKey && group.matches(".edge"));
    group.classList.toggle("found", matchedKeys.has(key) || matchedKeys.has(`${state} ${state}`));
  }
}

/** @param {number} steps */
function seekToStep(steps) {
  stepCount = steps;
  for (const [index, item] of [...getElement("steps").children].entries()) {
    item.ariaCurrent = index === steps - 1 ? "step" : null;
    if (item.ariaCurrent) scrollToCentre(getElement("steps"), item);
  }
  showState(run.steps[steps - 1]?.to ?? 0);
}

/** @param {number} steps */
function pauseAtStep(steps) {
  clearInterval(playbackTimer);
  seekToStep(steps);
}

/** @param {boolean} isEmpty Whether the trace has no events, and therefore gets no verdict. */
function showVerdict(isEmpty) {
  const { failure } = run;
  const state = model.states[run.steps.at(-1)?.to ?? 0];
  const sentence = failure
    ? `✕ ${failure.sentence[0].toUpperCase()}${failure.sentence.slice(1)}.`
    : `✓ ${model.kind === "dfa" ? "Accepted" : "Ends"} in ${state}.`;
  getElement("verdict").className = failure ? "bad" : "good";
  getElement("verdict").replaceChildren(...renderSentence(isEmpty ? "" : sentence));
  getElement("hint").replaceChildren(...renderSentence(isEmpty ? "" : (failure?.hint ?? "")));
}

function showRun() {
  const events = editor.getEvents();
  run = runTrace(events);
  showVerdict(events.length === 0);
  const list = getElement("steps");
  list.replaceChildren();
  run.steps.forEach((step, index) => {
    const output = model.kind === "moore" ? ` (${model.outputs[step.output]})` : "";
    const text = `${formatLabel(step)} → ${model.states[step.to]}${output}`;
    const button = createLinkButton(text, () => pauseAtStep(index + 1));
    list.append(createElement("li", button));
  });
  pauseAtStep(run.steps.length);
  if (!run.failure || events.length === 0) return;
  const { position } = run.failure;
  const item =
    list.children[position] ??
    list.appendChild(createElement("li", events[position] ?? "(the end)"));
  item.classList.add("bad");
  item.prepend("✕ ");
  scrollToCentre(list, item);
}

/**
 * Adds `event` after the current step, or to the access word of `selectedState` if that step ends
 * elsewhere. If this discards events, the editor offers to restore them.
 * @param {string} event
 */
function appendEvent(event) {
  const events = editor.getEvents();
  if ((run.steps[stepCount - 1]?.to ?? 0) !== selectedState) {
    const notice = `A new trace starts, through ${model.states[selectedState]}.`;
    editor.setEvents([...getAccessWord(selectedState), event], notice);
  } else if (events[stepCount] === event && stepCount < run.steps.length) {
    pauseAtStep(stepCount + 1);
  } else {
    const notice = `A new trace starts, which replaces the events from step ${stepCount + 1}.`;
    editor.setEvents([...events.slice(0, stepCount), event], notice);
  }
}

function startPlayback() {
  pauseAtStep(0);
  playbackTimer = setInterval(() => {
    if (stepCount < run.steps.length) seekToStep(stepCount + 1);
    else clearInterval(playbackTimer);
  }, PLAY_DELAY_MS);
}

function showHits() {
  hits = searchModel(searchInput.value);
  const items = hits.slice(0, MAX_LISTED_HITS).map((hit) =>
    createElement(
      "li",
      createLinkButton(describeHit(hit), () => selectState(hit.state)),
    ),
  );
  const total =
    formatCount(hits.length, "result") +
    (hits.length > MAX_LISTED_HITS ? `; the first ${MAX_LISTED_HITS}:` : "");
  getElement("results").replaceChildren(
    ...(searchInput.value.trim() ? [createNote(total), createElement("ul", ...items)] : []),
  );
  updateHighlights();
}

searchInput.oninput = showHits;
searchInput.onkeydown = (event) => {
  if (event.key === "Enter" && hits.length > 0) selectState(hits[0].state);
};
editor.element.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) startPlayback();
});
getElement("play").onclick = startPlayback;
getElement("clear").onclick = () => editor.setEvents([], "The trace was cleared.");
getElement("overview").onclick = () => {
  prefersOverview = true;
  selectState(overview.querySelector(`[data-state="${selectedState}"]`) ? selectedState : 0);
};
getElement("neighbourhood").onclick = () => {
  prefersOverview = false;
  updateDiagram();
};
canvas.element.onclick = ({ target }) => {
  const state = target instanceof Element && target.closest(".state")?.getAttribute("data-state");
  if (state) selectState(Number(state));
};
document.onkeydown = (event) => {
  if (event.key !== "/" || document.activeElement?.matches("input, textarea")) return;
  event.preventDefault();
  searchInput.focus();
};
canvas.fitToViewport();
showRun();
