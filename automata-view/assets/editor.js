// The trace's text area, with completion, undo, and persistence across a reload.

import { listAllowedEvents, runTrace } from "./checker.js";
import { createElement, createLinkButton, getElement } from "./dom.js";
import { model } from "./machine.js";
import { formatTrace, hasMultiwordNames, inputSymbols, tokenizeTrace } from "./trace.js";

const MAX_COMPLETIONS = 6;
const STORAGE_KEY = `trace:${location.pathname}`;
const EVENT_SEPARATOR = hasMultiwordNames ? "\n" : " ";

/**
 * Returns `name`, in quotes if it would not be parsed as one event.
 * @param {string} name
 * @returns {string}
 */
function formatEvent(name) {
  return /^[^\s"\p{Cc}](?:[^\p{Cc}]*[^\s\p{Cc}])?$/u.test(name) ? name : formatTrace([name]);
}

/**
 * Calls `access` with the session storage, unless the browser denies it.
 * @param {(storage: Storage) => void} access
 */
function accessStorage(access) {
  try {
    access(sessionStorage);
  } catch {
    // The text is then not restored after a reload.
  }
}

export class TraceEditor {
  element = /** @type {HTMLTextAreaElement} */ (getElement("trace"));
  #onChange;

  /** @param {() => void} onChange Called after each change of the text. */
  constructor(onChange) {
    this.#onChange = onChange;
    accessStorage((storage) => {
      this.element.value = storage.getItem(STORAGE_KEY) ?? "";
    });
    this.element.oninput = () => {
      this.#handleChange();
      this.#showCompletions();
    };
    this.element.onkeydown = (event) => {
      const completion = getElement("completions").querySelector("button");
      if (event.key === "Escape") getElement("completions").replaceChildren();
      if (event.key !== "Tab" || event.shiftKey || !completion) return;
      event.preventDefault();
      completion.click();
    };
  }

  /** @returns {string[]} */
  getEvents() {
    return tokenizeTrace(this.element.value).map(({ name }) => name);
  }

  /**
   * @param {string[]} events
   * @param {string} notice Shown with an undo button, unless `events` extends the current trace.
   */
  setEvents(events, notice) {
    const previousText = this.element.value;
    const isExtension = this.getEvents().every((event, index) => event === events[index]);
    this.#setText(events.map(formatEvent).join(EVENT_SEPARATOR));
    if (isExtension) return;
    const undoButton = createLinkButton("Undo", () => this.#setText(previousText));
    getElement("undo").replaceChildren(`${notice} `, undoButton);
  }

  /** @param {string} text */
  #setText(text) {
    this.element.value = text;
    this.#handleChange();
  }

  #handleChange() {
    accessStorage((storage) => storage.setItem(STORAGE_KEY, this.element.value));
    for (const id of ["undo", "completions"]) getElement(id).replaceChildren();
    this.#onChange();
  }

  /** Lists the events that contain the unknown name before the caret, the allowed ones first. */
  #showCompletions() {
    const caret = this.element.selectionEnd;
    const text = this.element.value.slice(0, caret);
    const tokens = tokenizeTrace(text);
    const fragment = tokens.pop();
    if (!fragment || inputSymbols.has(fragment.name)) return;
    const query = text.slice(fragment.start).toLowerCase();
    const state = runTrace(tokens.map(({ name }) => name)).steps.at(-1)?.to ?? 0;
    const names = [...new Set([...listAllowedEvents(state), ...model.inputs])]
      .filter((name) => name.toLowerCase().includes(query))
      .slice(0, MAX_COMPLETIONS);
    /** @param {string} name */
    const insertName = (name) => {
      this.element.setRangeText(formatEvent(name) + EVENT_SEPARATOR, fragment.start, caret, "end");
      this.element.focus();
      this.#handleChange();
    };
    const buttons = names.map((name) => createLinkButton(name, () => insertName(name)));
    getElement("completions").append(...buttons.map((button) => createElement("li", button)));
  }
}
