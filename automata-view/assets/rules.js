// Runs the rule monitors that the core has tabulated. The semantics of a rule are not defined here.

import { model } from "./machine.js";

/**
 * See `RuleTables` in the core.
 * @typedef {{minState: number, successors: ([number, number] | null)[], requiredRole: number}} Row
 * @typedef {{tableIndex: number, events: [name: string, roles: number][],
 *   violatedSentence: string, pendingSentence: string}} Monitor
 * @typedef {{tables: Row[][], monitors: Monitor[]}} RuleTables
 */

/** @type {Map<string, [monitorIndex: number, roles: number][]>} */
const monitorsByEvent = new Map();
model.rules.monitors.forEach(({ events }, index) => {
  for (const [name, roles] of events) {
    if (!monitorsByEvent.has(name)) monitorsByEvent.set(name, []);
    monitorsByEvent.get(name)?.push([index, roles]);
  }
});

/** The state of each monitor after the events so far. */
export class RuleStates {
  #states = model.rules.monitors.map(() => 0);

  /**
   * @param {number} index
   * @returns {Row}
   */
  #getRow(index) {
    const table = model.rules.tables[model.rules.monitors[index].tableIndex];
    return table.findLast((row) => row.minState <= this.#states[index]) ?? table[0];
  }

  /**
   * Advances the monitors, and returns the first one that `event` violates.
   * @param {string} event
   * @returns {Monitor | undefined}
   */
  recordEvent(event) {
    for (const [index, roles] of monitorsByEvent.get(event) ?? []) {
      const successor = this.#getRow(index).successors[roles];
      if (!successor) return model.rules.monitors[index];
      this.#states[index] = successor[0] * this.#states[index] + successor[1];
    }
    return undefined;
  }

  /**
   * Returns the monitors that forbid the end, each with the events of which it requires one.
   * @returns {{monitor: Monitor, requiredEvents: string[]}[]}
   */
  listPendingMonitors() {
    return model.rules.monitors.flatMap((monitor, index) => {
      const { requiredRole } = this.#getRow(index);
      const required = monitor.events.filter(([, roles]) => roles & requiredRole);
      return requiredRole ? [{ monitor, requiredEvents: required.map(([name]) => name) }] : [];
    });
  }
}
