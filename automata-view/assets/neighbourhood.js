// Draws one state between its predecessors and its successors. Every neighbour has
// a row of its own, so this needs no layout engine and labels cannot collide.

import { formatCount } from "./dom.js";
import { filterTransitions, getOutgoingTransitions, isAccepting, model } from "./machine.js";

/** @import { Transition } from "./machine.js" */

const MAX_NEIGHBOURS_PER_SIDE = 11;
const ROW_HEIGHT = 54;
const LINE_HEIGHT = 16;
/** The width of the curved part of an edge, in pixels. */
const CURVE_WIDTH = 80;
const OUTLINE_PADDING = 5;
const ARROWHEAD_LENGTH = 9;
const MARGIN = 20;
const measuringContext = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);
measuringContext.font = 'bold 13px Arial, Helvetica, "Liberation Sans", sans-serif';

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 * @returns {SVGElement}
 */
function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {string[]} lines
 * @returns {number}
 */
function measureMaxWidth(lines) {
  return Math.max(0, ...lines.map((line) => measuringContext.measureText(line).width));
}

/**
 * @param {string} className
 * @param {number} x The centre, as is `y`.
 * @param {number} y
 * @param {number} width
 * @param {number} height
 * @param {number} rx
 * @returns {SVGElement}
 */
function createRectangle(className, x, y, width, height, rx) {
  return createSvgElement("rect", {
    class: className,
    x: x - width / 2,
    y: y - height / 2,
    width,
    height,
    rx,
  });
}

/**
 * @param {number} state
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @returns {SVGElement}
 */
function renderState(state, x, y, width) {
  return createSvgElement(
    "g",
    { class: "state", "data-state": state },
    createRectangle("halo", x, y, width + 2 * OUTLINE_PADDING, 48, 24),
    createRectangle("body", x, y, width, 38, 19),
    isAccepting(state) ? createRectangle("ring", x, y, width - 7, 31, 16) : "",
    createSvgElement("text", { class: "name", x, y: y + 4.5 }, model.states[state]),
  );
}

/**
 * Formats the first transition of `bundle`, and the number of the others.
 * @param {Transition[]} bundle
 * @returns {string[]}
 */
function formatLabelLines(bundle) {
  const [{ input, output, probability }] = bundle;
  const suffix = bundle.length > 1 ? ` (and ${bundle.length - 1} more)` : "";
  const outputText = model.shortOutputs[output] + (probability ? `: ${probability}` : "");
  const outputLines = model.kind === "mealy" ? [`/ ${outputText}`] : [];
  const lines = [model.shortInputs[input], ...outputLines];
  return lines.with(-1, lines.at(-1) + suffix);
}

/**
 * @param {Transition[]} bundle
 * @param {string} path
 * @param {[number, number]} tip The tip of the arrowhead, which points right.
 * @param {[number, number]} middle The centre of the label.
 * @returns {SVGElement[]}
 */
function renderEdge(bundle, path, [tipX, tipY], [x, y]) {
  const endpoints = { "data-from": bundle[0].from, "data-to": bundle[0].to };
  const lines = formatLabelLines(bundle);
  const texts = lines.map((line, row) => {
    const baseline = y + 4.5 + (row - (lines.length - 1) / 2) * LINE_HEIGHT;
    return createSvgElement(
      "text",
      { x, y: baseline },
      row === 0 ? line : createSvgElement("tspan", {}, line),
    );
  });
  const arrowhead = createSvgElement("polygon", {
    points: `${tipX},${tipY} ${tipX - ARROWHEAD_LENGTH},${tipY - 4} ${tipX - ARROWHEAD_LENGTH},${tipY + 4}`,
  });
  const background = createRectangle(
    "plate",
    x,
    y,
    measureMaxWidth(lines) + 8,
    lines.length * LINE_HEIGHT + 4,
    4,
  );
  return [
    createSvgElement(
      "g",
      { class: "edge", ...endpoints },
      createSvgElement("path", { d: path, "stroke-width": 1.4 }),
      arrowhead,
    ),
    createSvgElement("g", { class: "label", ...endpoints }, background, ...texts),
  ];
}

/**
 * Groups `transitions` by `endpoint`: `currentTransition` first, then by descending count.
 * @param {Transition[]} transitions
 * @param {"from" | "to"} endpoint
 * @param {Transition | undefined} currentTransition
 * @returns {Transition[][]}
 */
function groupByNeighbour(transitions, endpoint, currentTransition) {
  /** @param {Transition} transition */
  const isCurrent = (transition) =>
    Number(
      transition.from === currentTransition?.from && transition.input === currentTransition.input,
    );
  const sorted = transitions.toSorted((a, b) => isCurrent(b) - isCurrent(a) || b.count - a.count);
  return [...Map.groupBy(sorted, (transition) => transition[endpoint]).values()];
}

/**
 * Renders one column of neighbours and their edges. The selected state is at the origin.
 * @param {Transition[][]} side
 * @param {"from" | "to"} endpoint Which end of the transitions the neighbours are.
 * @param {number} stateWidth
 * @returns {{shapes: SVGElement[], extent: number}}
 */
function renderColumn(side, endpoint, stateWidth) {
  const sign = endpoint === "from" ? -1 : 1;
  const stateRadius = stateWidth / 2 + OUTLINE_PADDING;
  const curveEndX = stateRadius + CURVE_WIDTH;
  const neighbourX = curveEndX + measureMaxWidth(side.flatMap(formatLabelLines)) + 50;
  const shapes = side.flatMap((bundle, row) => {
    const y = (row - (side.length - 1) / 2) * ROW_HEIGHT;
    const [curveStartX, middle] = [
      sign * (stateRadius + ARROWHEAD_LENGTH),
      sign * (stateRadius + CURVE_WIDTH / 2),
    ];
    const stop = sign > 0 ? neighbourX - ARROWHEAD_LENGTH : -neighbourX - OUTLINE_PADDING;
    const path = `M${sign > 0 ? 0 : curveStartX},0H${curveStartX}C${middle},0 ${middle},${y} ${sign * curveEndX},${y}H${stop}`;
    return [
      ...renderEdge(bundle, path, sign > 0 ? [neighbourX, y] : [-stateRadius, 0], [
        (sign * (curveEndX + neighbourX)) / 2,
        y,
      ]),
      renderState(bundle[0][endpoint], sign * (neighbourX + stateRadius), y, stateWidth),
    ];
  });
  return {
    shapes,
    extent: (side.length > 0 ? neighbourX + 2 * stateRadius : stateRadius) + MARGIN,
  };
}

/**
 * @param {number} state
 * @param {Transition} [currentTransition] A transition into the state that must be shown.
 * @returns {{diagram: SVGElement, note: string}}
 */
export function renderNeighbourhood(state, currentTransition) {
  const incoming = filterTransitions(
    (transition) => transition.to === state && transition.from !== state,
  );
  const sides = [
    groupByNeighbour(incoming, "from", currentTransition),
    groupByNeighbour(getOutgoingTransitions(state), "to", currentTransition),
  ];
  const [predecessors, successors] = sides.map((side) => side.slice(0, MAX_NEIGHBOURS_PER_SIDE));
  const states = [
    state,
    ...predecessors.map(([transition]) => transition.from),
    ...successors.map(([transition]) => transition.to),
  ];
  const stateWidth = Math.max(38, measureMaxWidth(states.map((shown) => model.states[shown])) + 18);
  const [left, right] = [
    renderColumn(predecessors, "from", stateWidth),
    renderColumn(successors, "to", stateWidth),
  ];

  const width = left.extent + right.extent;
  const height = Math.max(predecessors.length, successors.length, 1) * ROW_HEIGHT + 2 * MARGIN;
  const viewBox = `${-left.extent} ${-height / 2} ${width} ${height}`;
  const shapes = [...left.shapes, ...right.shapes, renderState(state, 0, 0, stateWidth)];
  const hiddenCount = sides[0].length + sides[1].length - predecessors.length - successors.length;
  const truncationNote =
    hiddenCount > 0 ? ` The picture leaves out ${formatCount(hiddenCount, "more neighbour")}.` : "";
  return {
    diagram: createSvgElement("svg", { class: "machine", width, height, viewBox }, ...shapes),
    note: `${model.states[state]} between the states that lead to it and those that it leads to.${truncationNote}`,
  };
}
