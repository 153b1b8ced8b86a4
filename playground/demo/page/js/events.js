// The pane of Forward events.

import { followEnd, make, reconcile, redraw } from "./dom.js";
import { itemsOf } from "./server.js";

const pane = document.getElementById("events");
const filter = pane.querySelector("select");
const toEnd = followEnd(pane.querySelector(".scroller"));

filter.onchange = () => {
  drawEvents();
  toEnd();
};

export function drawEvents() {
  const events = itemsOf("event").filter(({ platform }) => !filter.value || !platform || platform === filter.value);
  reconcile(pane.querySelector(".rows"), events, create, update);
}

function create({ type, platform }) {
  const row = make("details", {}, make("summary"), make("pre"));
  Object.assign(row.dataset, { type, platform });
  return row;
}

function update(row, { type, platform, count, summary, detail }) {
  redraw(row.firstChild, [count, summary], () => [
    make("b", {}, type, count && make("i", {}, ` ×${count}`)),
    make("small", {}, platform),
    summary && make("span", {}, summary),
  ]);
  redraw(row.lastChild, detail, () => [detail]);
}
