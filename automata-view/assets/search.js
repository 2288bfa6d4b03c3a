// Finds states by name, and transitions by input or output.

import { filterTransitions, formatLabel, model } from "./machine.js";

/**
 * @typedef {object} Hit
 * @property {number} state The state, or the source of the transition.
 * @property {import("./machine.js").Transition} [transition]
 */

/**
 * Returns exact matches first, then prefixes, then substrings. Within each, states precede
 * transitions.
 * @param {string} query
 * @returns {Hit[]}
 */
export function searchModel(query) {
  const normalizedQuery = query.trim().toLowerCase();
  if (!normalizedQuery) return [];
  /**
   * Returns 0 if `name` does not match, and a higher value for a closer match.
   * @param {string} name
   */
  const scoreName = (name) => {
    const index = name.toLowerCase().indexOf(normalizedQuery);
    const isExact = index === 0 && name.length === normalizedQuery.length;
    return Number(index >= 0) + Number(index === 0) + Number(isExact);
  };
  const [inputs, outputs] = [model.inputs.map(scoreName), model.outputs.map(scoreName)];
  /** @param {import("./machine.js").Transition} transition */
  const scoreTransition = ({ input, output }) =>
    Math.max(inputs[input], model.kind === "mealy" ? outputs[output] : 0);
  const states = model.states
    .map((name, state) => {
      const outputScore = model.kind === "moore" ? outputs[model.stateOutputs[state]] : 0;
      return { state, score: Math.max(scoreName(name), outputScore) };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => model.states[a.state].length - model.states[b.state].length);
  const transitions = filterTransitions((transition) => scoreTransition(transition) > 0)
    .sort((a, b) => b.count - a.count)
    .map((transition) => ({
      state: transition.from,
      transition,
      score: scoreTransition(transition),
    }));
  return [...states, ...transitions].sort((a, b) => b.score - a.score);
}

/**
 * @param {Hit} hit
 * @returns {string}
 */
export function describeHit({ state, transition }) {
  const name = model.states[state];
  return transition
    ? `${name} → ${model.states[transition.to]}: ${formatLabel(transition)}`
    : `State ${name}`;
}
