// Scrolls each diagram of the report to its failure.

import { scrollToCentre } from "./dom.js";

for (const figure of document.querySelectorAll("figure")) {
  const failure = figure.querySelector(".label.failure");
  if (!failure) continue;
  new ResizeObserver(() => {
    scrollToCentre(figure, failure);
  }).observe(figure);
}
