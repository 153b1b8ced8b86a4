// The things to try, the bridge's state, and on a phone the choice of pane.

import { icon, make } from "./dom.js";
import { narrate } from "./narrator.js";
import { board, call } from "./server.js";

const all = (selector) => document.querySelectorAll(selector);
const drilling = () => board.get("drill")?.over === false;

for (const button of all("#drills button")) {
  button.onclick = () => drilling() || attempt("drill", button.value);
}

for (const tab of all("#tabs button")) {
  tab.onclick = () => {
    document.querySelector("main").dataset.showing = tab.value;
    for (const other of all("#tabs button")) other.ariaPressed = other === tab;
  };
}

export function drawSetting({ live, suggestions }) {
  document.getElementById("agent").textContent = live ? "the agent is yours, live at Qoder" : "the agent is scripted";
  document.getElementById("suggestions").replaceChildren(
    ...suggestions.map(({ name, label, prompt, hint }) =>
      make("button", { title: prompt, onclick: () => attempt("suggest", name, hint) }, icon(name), label),
    ),
  );
}

export function drawBridge({ state, pid }) {
  const line = document.getElementById("bridge");
  line.className = state;
  line.replaceChildren(`Bridge ${state}`, pid ? make("small", {}, ` pid ${pid}`) : "");
}

/** A button that is really disabled would drop the keyboard's focus. */
export function drawDrills() {
  for (const button of all("#drills button")) button.ariaDisabled = drilling();
}

async function attempt(action, name, hint) {
  const problem = await call(action, { name });
  if (problem) narrate(problem, "bad");
  else if (hint && !drilling()) narrate(hint);
}
