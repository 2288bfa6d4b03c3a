// Runs a trace on the model, and finds the failure that the core's `Checker` reports.

import { getOutgoingTransitions, isAccepting, model } from "./machine.js";
import { RuleStates } from "./rules.js";
import { findNearestEvent, inputSymbols } from "./trace.js";

/**
 * @import { Transition } from "./machine.js"
 *
 * @typedef {object} Failure
 * @property {number} position The number of events consumed before the failure.
 * @property {string} sentence The cause, as `check` words it.
 * @property {string} [hint] Advice that `check` does not print.
 */

const MAX_LISTED_EVENTS = 6;
const deadStates = new Set(model.deadStates);

/**
 * @param {number} state
 * @returns {boolean}
 */
function allowsEnd(state) {
  return model.kind !== "dfa" || isAccepting(state);
}

/**
 * @param {number} state
 * @returns {Transition[]}
 */
function getLiveTransitions(state) {
  return getOutgoingTransitions(state).filter(({ to }) => !deadStates.has(to));
}

/**
 * Returns the events that the machine allows in `state`, the most frequent first.
 * @param {number} state
 * @returns {string[]}
 */
export function listAllowedEvents(state) {
  const transitions = getLiveTransitions(state).sort((a, b) => b.count - a.count);
  return transitions.map(({ input }) => model.inputs[input]);
}

/**
 * Returns the events that occur in some accepted continuation from `start`.
 * @param {number} start
 * @returns {Set<string>}
 */
function collectReachableEvents(start) {
  const [states, events] = [new Set([start]), new Set()];
  for (const state of states) {
    for (const { input, to } of getLiveTransitions(state)) {
      events.add(model.inputs[input]);
      states.add(to);
    }
  }
  return events;
}

/**
 * @param {string[]} names
 * @param {boolean} includesEnd
 * @returns {string}
 */
function formatAlternatives(names, includesEnd) {
  const items = names.slice(0, MAX_LISTED_EVENTS).map((name) => `\`${name}\``);
  if (names.length > items.length) items.push(`${names.length - items.length} more`);
  if (includesEnd) items.push("the end");
  const last = items.pop() ?? "nothing, since no trace is accepted";
  return items.length > 0 ? `${items.join(", ")} or ${last}` : last;
}

/**
 * @param {number} state
 * @returns {string}
 */
function describeExpectation(state) {
  const alternatives = formatAlternatives(listAllowedEvents(state), allowsEnd(state));
  return `in state ${model.states[state]}, expected ${alternatives}`;
}

/**
 * Checks the end of a trace. Permanent violations precede those that later events could resolve.
 * @param {number} state
 * @param {RuleStates} ruleStates
 * @returns {Omit<Failure, "position"> | undefined}
 */
function findFailureAtEnd(state, ruleStates) {
  const pending = ruleStates.listPendingMonitors();
  const reachable = pending.length > 0 ? collectReachableEvents(state) : new Set();
  const violated = pending.find(({ requiredEvents }) =>
    requiredEvents.every((event) => !reachable.has(event)),
  );
  if (violated) return { sentence: violated.monitor.violatedSentence };
  if (!allowsEnd(state)) {
    const prefix = deadStates.has(state) ? "" : "unfinished: ";
    return { sentence: `${prefix}ended ${describeExpectation(state)}` };
  }
  if (pending.length === 0) return undefined;
  const [{ monitor, requiredEvents }] = pending;
  const hint = `Expected before the end: ${formatAlternatives(requiredEvents, false)}.`;
  return { sentence: monitor.pendingSentence, hint };
}

/**
 * @param {string[]} events
 * @param {Transition[]} steps The transitions of the longest prefix that the machine can run.
 * @returns {Failure | undefined}
 */
function findFailure(events, steps) {
  const ruleStates = new RuleStates();
  let state = 0;
  for (const [position, event] of events.entries()) {
    if (!inputSymbols.has(event)) {
      const nearest = findNearestEvent(event);
      const sentence = `saw \`${event}\`, which is not in the model's alphabet`;
      return { position, sentence, hint: nearest && `The nearest event is \`${nearest}\`.` };
    }
    const step = steps[position];
    if (!step || deadStates.has(step.to))
      return { position, sentence: `saw \`${event}\` ${describeExpectation(state)}` };
    const violated = ruleStates.recordEvent(event);
    if (violated) return { position, sentence: violated.violatedSentence };
    state = step.to;
  }
  const failure = findFailureAtEnd(state, ruleStates);
  return failure && { position: events.length, ...failure };
}

/**
 * The steps continue after a failure for as long as the machine has transitions.
 * @param {string[]} events
 * @returns {{steps: Transition[], failure?: Failure}}
 */
export function runTrace(events) {
  /** @type {Transition[]} */
  const steps = [];
  for (const event of events) {
    const transitions = getOutgoingTransitions(steps.at(-1)?.to ?? 0);
    const step = transitions.find(({ input }) => input === inputSymbols.get(event));
    if (!step) break;
    steps.push(step);
  }
  return { steps, failure: findFailure(events, steps) };
}
