// Shows the view that the address names. A view is `(signal, argument) => nodes`, and its signal
// aborts when the user leaves it.

import { action, el, failure, fill, heading } from "./dom.js";
import { classifyForm, pairsForm, screenForm } from "./forms/predicting.js";
import { evaluateForm, trainForm } from "./forms/studying.js";
import { jobView } from "./jobs/job.js";
import { jobList } from "./jobs/list.js";
import { whenKeyIsSaved } from "./key.js";
import { modelList } from "./models/list.js";

const VIEWS = new Map(
  Object.entries({
    pairs: pairsForm,
    screen: screenForm,
    classify: classifyForm,
    train: trainForm,
    evaluate: evaluateForm,
    jobs: (signal, id) => (id ? jobView(signal, encodeURIComponent(id)) : jobList(signal)),
    models: modelList,
  }),
);
const nowhere = () => heading("No such page", "Choose a task above.");

const main = document.querySelector("main");
let current = null;

async function show() {
  const first = current === null;
  current?.abort();
  const { signal } = (current = new AbortController());
  const [name, argument] = (location.hash.slice(2) || "pairs").split("/");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  fill(main, el("p", { class: "hint loading" }, "Loading…"));
  let content;
  try {
    content = await (VIEWS.get(name) ?? nowhere)(signal, argument);
  } catch (error) {
    const again = el("div", { class: "actions" }, action("Try again", show));
    content = [heading("This page could not be loaded"), failure(error), again];
  }
  if (signal.aborted) return;
  const title = fill(main, content).querySelector("h1");
  document.title = `${title.textContent} · Rotome`;
  if (!first) title.focus({ preventScroll: true });
}

// A file dropped beside its box would otherwise replace the page, and all that was typed into it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
addEventListener("hashchange", show);
whenKeyIsSaved(show);
show();
