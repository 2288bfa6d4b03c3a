// Parses and formats the text of a trace.

import { model } from "./machine.js";

/** Names are compared by at most this many characters when the nearest one is searched for. */
const MAX_COMPARED_LENGTH = 200;

export const inputSymbols = new Map(model.inputs.map((name, symbol) => [name, symbol]));
export const hasMultiwordNames = model.inputs.some((name) => /\s/.test(name));
const nameLengths = [...new Set(model.inputs.map((name) => name.length))].sort((a, b) => b - a);

/**
 * Returns the longest event name that is at `start` in `text`, and is followed by a separator.
 * @param {string} text
 * @param {number} start
 * @returns {string | undefined}
 */
function matchEventName(text, start) {
  const length = nameLengths.find(
    (length) =>
      /^[\s,]?$/.test(text.charAt(start + length)) &&
      start + length <= text.length &&
      inputSymbols.has(text.slice(start, start + length)),
  );
  return length ? text.slice(start, start + length) : undefined;
}

/**
 * Returns the unknown name at `start` in `text`. If names may contain spaces, it extends to the
 * next comma or line break, or in a text without those to the next known name.
 * @param {string} text
 * @param {number} start
 * @returns {string}
 */
function matchUnknownName(text, start) {
  const [field] = text.slice(start).split(hasMultiwordNames ? /[,\n]|\s"/ : /[\s,]/, 1);
  const spaces = /[,\n]/.test(text) ? [] : [...field.matchAll(/\s/g)];
  const end = spaces.find(({ index }) => matchEventName(text, start + index + 1))?.index;
  return field.slice(0, end).trimEnd();
}

/**
 * Splits `text` into events, each with its offset. Names may contain separators, so the longest
 * matching name is used. A JSON string literal is one event.
 * @param {string} text
 * @returns {{name: string, start: number}[]}
 */
export function tokenizeTrace(text) {
  const tokens = [];
  let start = text.length - text.trimStart().length;
  while (start < text.length) {
    const knownName = matchEventName(text, start);
    const quoted = /^"(?:[^"\\\p{Cc}]|\\["\\bfnrt]|\\u[\da-f]{4})*"/u.exec(text.slice(start))?.[0];
    const source = knownName ?? quoted ?? matchUnknownName(text, start);
    if (source) tokens.push({ name: !knownName && quoted ? JSON.parse(quoted) : source, start });
    start += source.length;
    start += /^\s*,?\s*/.exec(text.slice(start))?.[0].length ?? 0;
  }
  return tokens;
}

/**
 * Formats `events` on one line, so that `tokenizeTrace` returns them unchanged.
 * @param {string[]} events
 * @returns {string}
 */
export function formatTrace(events) {
  return events
    .map((name) => (/^[^\s"\p{Cc}]+$/u.test(name) ? name : JSON.stringify(name)))
    .join(" ");
}

/**
 * Returns the Levenshtein distance.
 * @param {string} first
 * @param {string} second
 * @returns {number}
 */
function computeEditDistance(first, second) {
  let row = Array.from({ length: second.length + 1 }, (_, index) => index);
  for (let i = 0; i < first.length; i++) {
    const nextRow = [i + 1];
    for (let j = 0; j < second.length; j++)
      nextRow.push(
        Math.min(row[j] + Number(first[i] !== second[j]), row[j + 1] + 1, nextRow[j] + 1),
      );
    row = nextRow;
  }
  return row[second.length];
}

/**
 * Returns the event whose name is nearest to `name`, ignoring case.
 * @param {string} name
 * @returns {string | undefined}
 */
export function findNearestEvent(name) {
  /** @param {string} text */
  const normalize = (text) => text.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  const distances = model.inputs.map((input) =>
    computeEditDistance(normalize(name), normalize(input)),
  );
  return model.inputs[distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity))];
}
