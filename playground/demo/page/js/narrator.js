// The strip that says what is happening, and how far a drill has come.

import { make } from "./dom.js";

const narrator = document.getElementById("narrator");
const [words, steps] = narrator.children;

export function narrate(text, mood = "") {
  words.textContent = text;
  narrator.className = mood;
  steps.hidden = true;
}

export function narrateDrill(drill) {
  const mended = drill.step >= drill.steps.length - 1;
  const failed = drill.over && drill.step < drill.steps.length;
  narrate(drill.text, mended && !failed ? "good" : drill.step ? "bad" : "");
  narrator.style.setProperty("--wait", `${drill.seconds}s`);
  steps.hidden = false;
  steps.replaceChildren(
    ...drill.steps.map((label, number) =>
      make("li", { className: number < drill.step ? "done" : "", ariaCurrent: number === drill.step ? "step" : null }, label),
    ),
  );
}
