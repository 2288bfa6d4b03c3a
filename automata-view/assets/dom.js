// DOM helpers. Text reaches the page only as text nodes, never as markup.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function getElement(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`no element has the id ${id}`);
  return element;
}

/**
 * @param {string} id
 * @returns {HTMLInputElement}
 */
export function getInputElement(id) {
  return /** @type {HTMLInputElement} */ (getElement(id));
}

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
export function createElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function createNote(text) {
  return Object.assign(createElement("p", text), { className: "quiet" });
}

/**
 * Converts a sentence, formatting the names in backticks as code.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function renderSentence(text) {
  const segments = text.split("`");
  if (segments.length % 2 === 0) return [text];
  return segments.map((segment, index) => (index % 2 ? createElement("code", segment) : segment));
}

/**
 * Centres `element` in `container`. Unlike `scrollIntoView`, this scrolls no other ancestor.
 * @param {Element} container
 * @param {Element} element
 */
export function scrollToCentre(container, element) {
  const [outer, inner] = [container.getBoundingClientRect(), element.getBoundingClientRect()];
  container.scrollBy(
    inner.x + inner.width / 2 - (outer.x + outer.width / 2),
    inner.y + inner.height / 2 - (outer.y + outer.height / 2),
  );
}

/**
 * A button that looks like a link.
 * @param {string} text
 * @param {() => void} onclick
 * @returns {HTMLElement}
 */
export function createLinkButton(text, onclick) {
  return Object.assign(createElement("button", text), {
    className: "link",
    type: "button",
    onclick,
  });
}

/**
 * @param {number} count
 * @param {string} noun
 * @returns {string}
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
