// Steps through frames that were recorded and drawn while the learner ran.

import { Canvas, MIN_READABLE_SCALE } from "./canvas.js";
import { getElement, getInputElement, scrollToCentre } from "./dom.js";

/** The factor up to which states and labels can be enlarged in place without overlapping. */
const MAX_MAGNIFICATION = 1.25;

const frames = [...document.querySelectorAll("template")];
const canvas = new Canvas(false, frameDiagram);
const [slider, panel] = [getInputElement("slider"), getElement("panel")];
const lastIndex = frames.length - 1;
let currentIndex = -1;

/**
 * Makes room for the whole diagram: moves the panel below it if that helps, and returns the factor
 * by which its states and labels must be enlarged to stay readable, or 1 if that is not enough.
 * @returns {number}
 */
function makeRoomForDiagram() {
  const sideBySideScale = canvas.computeFitScale();
  if (sideBySideScale >= MIN_READABLE_SCALE) return 1;
  document.body.classList.add("stacked");
  document.body.classList.toggle("stacked", canvas.computeFitScale() > sideBySideScale);
  const magnification = Math.max(1, MIN_READABLE_SCALE / canvas.computeFitScale());
  return magnification <= MAX_MAGNIFICATION ? magnification : 1;
}

/** Frames the highlighted states, or at the last step the whole machine. */
function frameDiagram() {
  document.body.classList.remove("stacked");
  const magnification = currentIndex === lastIndex ? makeRoomForDiagram() : 1;
  canvas.element.style.setProperty("--magnification", String(magnification));
  const states = [...canvas.element.querySelectorAll(".state.focus")];
  // If they do not all fit, the blue state has priority.
  states.sort((a, b) => Number(b.matches(".blue")) - Number(a.matches(".blue")));
  const labels = canvas.element.querySelectorAll(".label.focus");
  canvas.frameElements([...states, ...labels], MIN_READABLE_SCALE / magnification);
}

/** @param {number} requestedIndex */
function showFrame(requestedIndex) {
  const index = Math.max(0, Math.min(requestedIndex, lastIndex));
  if (index === currentIndex) return;
  currentIndex = index;
  const frame = document.importNode(frames[index].content, true);
  for (const id of ["sentence", "panel", "notes"]) {
    getElement(id).replaceChildren(...(frame.querySelector(`.${id}`)?.childNodes ?? []));
  }
  slider.value = String(index);
  getElement("position").textContent = `Step ${index + 1} of ${frames.length}`;
  // The `disabled` attribute would remove keyboard focus from the button.
  for (const id of ["first", "back"]) getElement(id).ariaDisabled = String(index === 0);
  for (const id of ["next", "last"]) getElement(id).ariaDisabled = String(index === lastIndex);
  canvas.showDiagram(frame.querySelector("svg"));
  panel.scrollTo(0, 0);
  const row = index > 0 && !panel.querySelector("[data-states]") && panel.querySelector(".focus");
  if (row && row.getBoundingClientRect().bottom > innerHeight) scrollToCentre(panel, row);
  history.replaceState(null, "", `#step-${index + 1}`);
}

function showLinkedFrame() {
  showFrame(Number(/^#step-(\d+)$/.exec(location.hash)?.[1] ?? 1) - 1);
}

/**
 * Highlights only the states that the table row under `event` names.
 * @param {Event} event
 */
function highlightRowStates({ target }) {
  const row = target instanceof Element ? target.closest("[data-states]") : null;
  const ids = row?.getAttribute("data-states")?.split(" ");
  if (!ids) return;
  for (const other of panel.querySelectorAll("[data-states]"))
    other.classList.toggle("focus", other === row);
  for (const state of canvas.element.querySelectorAll(".state"))
    state.classList.toggle("focus", ids.includes(state.getAttribute("data-state") ?? ""));
  frameDiagram();
}

/** @type {Record<string, (() => void) | undefined>} */
const keyActions = {
  Home: () => showFrame(0),
  ArrowLeft: () => showFrame(currentIndex - 1),
  ArrowRight: () => showFrame(currentIndex + 1),
  End: () => showFrame(lastIndex),
};

document.addEventListener("keydown", (event) => {
  const action = keyActions[event.key];
  if (!action || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
panel.addEventListener("focusin", highlightRowStates);
window.addEventListener("hashchange", showLinkedFrame);
getElement("first").onclick = () => showFrame(0);
getElement("back").onclick = () => showFrame(currentIndex - 1);
getElement("next").onclick = () => showFrame(currentIndex + 1);
getElement("last").onclick = () => showFrame(lastIndex);
slider.max = String(lastIndex);
slider.oninput = () => showFrame(slider.valueAsNumber);
showLinkedFrame();
