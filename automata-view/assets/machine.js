// The model that the viewer shows.

import { getElement } from "./dom.js";

/**
 * @typedef {object} Data
 * @property {"dfa" | "moore" | "mealy"} kind
 * @property {string[]} inputs
 * @property {string[]} outputs
 * @property {string[]} shortInputs The abbreviated names that diagrams use.
 * @property {string[]} shortOutputs
 * @property {string[]} states The state names. Index 0 is the start state.
 * @property {number[]} stateOutputs Empty for a Mealy machine. In a DFA, 1 accepts.
 * @property {number[]} rowEnds For each state, the end index of its `transitions`.
 * @property {[input: number, output: number, target: number][]} transitions
 * @property {string[] | null} probabilities For each transition of a stochastic machine, its
 *   formatted probability. Each of `inputs` is then named `input / output`.
 * @property {number[] | null} counts For each transition, the times that it was taken.
 * @property {number[] | null} ends For each state, the traces that ended there.
 * @property {string[][] | null} durations For each transition, its formatted median, 99th
 *   percentile and limit.
 * @property {number[]} deadStates The states from which no trace is accepted.
 * @property {import("./rules.js").RuleTables} rules
 *
 * @typedef {{from: number, to: number, input: number, output: number, count: number,
 *   durations?: string[], probability?: string}} Transition
 */

/** @type {Data} */
export const model = JSON.parse(getElement("data").textContent ?? "");

/**
 * @param {number} from
 * @returns {Transition[]}
 */
export function getOutgoingTransitions(from) {
  const rowStart = model.rowEnds[from - 1] ?? 0;
  return model.transitions
    .slice(rowStart, model.rowEnds[from])
    .map(([input, output, to], offset) => {
      const index = rowStart + offset;
      const durations = model.durations?.[index];
      const probability = model.probabilities?.[index];
      return { from, to, input, output, count: model.counts?.[index] ?? 0, durations, probability };
    });
}

/**
 * @param {(transition: Transition) => boolean} predicate
 * @returns {Transition[]}
 */
export function filterTransitions(predicate) {
  return model.states.flatMap((_, state) => getOutgoingTransitions(state).filter(predicate));
}

/**
 * @param {number} state
 * @returns {boolean}
 */
export function isAccepting(state) {
  return model.kind === "dfa" && model.stateOutputs[state] === 1;
}

/**
 * Formats the input, followed by the output in a Mealy machine, and by its probability.
 * @param {Transition} transition
 * @returns {string}
 */
export function formatLabel({ input, output, probability }) {
  if (probability) return `${model.inputs[input]}: ${probability}`;
  return model.inputs[input] + (model.kind === "mealy" ? ` / ${model.outputs[output]}` : "");
}

/** States are numbered breadth-first, so the first transition into each ends a shortest word. */
const firstIncoming = new Map();
model.states.forEach((_, state) => {
  for (const transition of getOutgoingTransitions(state))
    if (!firstIncoming.has(transition.to)) firstIncoming.set(transition.to, transition);
});

/**
 * Returns a shortest word that reaches `state`.
 * @param {number} state
 * @returns {string[]}
 */
export function getAccessWord(state) {
  const word = [];
  for (
    let current = state;
    current > 0 && firstIncoming.get(current)?.from < current;
    current = firstIncoming.get(current).from
  ) {
    word.push(model.inputs[firstIncoming.get(current).input]);
  }
  return word.reverse();
}
