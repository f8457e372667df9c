// Every model, with its card, and the import of a model file.

import { download, json, modelPath, request } from "../api.js";
import { action, el, fill, heading, panel, withCode } from "../dom.js";
import { errorPlace, text } from "../forms/fields.js";
import { inOrder } from "../forms/model-choice.js";
import { clearProblems, showMissing, showProblem } from "../forms/problems.js";
import { source } from "../forms/source.js";
import { summary } from "./summary.js";

const KINDS = { pairs: "Protein interactions", expression: "Gene expression" };

export function useLinks(name, kind, look = "button") {
  const tasks =
    kind === "pairs"
      ? { pairs: "Score pairs", screen: "Screen" }
      : { classify: "Classify samples" };
  return Object.entries(tasks).map(([task, label]) =>
    el("a", { class: look, href: `#/${task}/${name}` }, label),
  );
}

function evidence({ evaluation, held_out, training_data: data, caveat }) {
  const tests = (Array.isArray(held_out) ? held_out : []).map((test) =>
    el("p", {}, `On ${test?.data}, scored by ${test?.scored_by}. `, test?.verdict),
  );
  return (
    evaluation?.verdict &&
    el(
      "details",
      {},
      el("summary", {}, "Training and testing"),
      data?.source && el("p", {}, "Data: ", data.source),
      el("p", {}, `Tested by ${evaluation.protocol_description}. `, evaluation.verdict),
      tests,
      caveat && el("p", {}, caveat),
    )
  );
}

function entry(card, refresh) {
  const { name } = card;
  const remove = async () => {
    if (!confirm(`Delete the model "${name}"? This cannot be undone.`)) return;
    await request(modelPath(name), { method: "DELETE" });
    await refresh();
  };
  return el(
    "article",
    { class: "panel card", "aria-label": name },
    el(
      "h3",
      {},
      name,
      " ",
      !card.shipped && el("span", { class: "tag succeeded" }, "Yours"),
      !card.ready && el("span", { class: "tag queued" }, "Not ready"),
    ),
    el("p", {}, summary(card)),
    card.remedy && el("p", { class: "notice" }, withCode(card.remedy)),
    evidence(card),
    el(
      "div",
      { class: "actions" },
      card.ready && useLinks(name, card.kind),
      action("Export", () => download(`${modelPath(name)}/file`)),
      !card.shipped && action("Delete", remove, { class: "danger" }),
    ),
  );
}

function importForm(refresh) {
  const form = el(
    "form",
    { novalidate: true },
    source({
      name: "file",
      label: "Model file",
      help: "Exported from any Rotome.",
      missing: "Choose a file.",
    }),
    text({ name: "name", label: "Name to give it", missing: "Give the model a name." }),
    el("div", { class: "submit" }, el("button", {}, "Import"), errorPlace()),
  );
  form.addEventListener("problem", ({ detail }) => showProblem(form, detail));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const given = { name: form.elements.name.value.trim(), file: form.elements.file.files[0] };
    clearProblems(form);
    if (
      showMissing(
        form,
        Object.entries(given).filter(([, value]) => value),
      )
    )
      return;
    try {
      await request(modelPath(given.name), { method: "PUT", body: given.file });
      await refresh();
      document.querySelector(`article[aria-label="${given.name}"]`).scrollIntoView();
    } catch (problem) {
      showProblem(form, problem);
    }
  });
  return form;
}

export async function modelList(signal) {
  const list = el("div");
  async function refresh() {
    const cards = inOrder((await json("models", { signal })).items);
    fill(
      list,
      Object.entries(KINDS).map(([kind, title]) => [
        el("h2", {}, title),
        el(
          "div",
          { class: "cards" },
          cards.filter((card) => card.kind === kind).map((card) => entry(card, refresh)),
        ),
      ]),
    );
  }
  await refresh();
  return [
    heading("Models", "What each is for, and how well it did on data that it had not seen."),
    list,
    el("h2", {}, "Import a model"),
    el("div", { class: "cards" }, panel(null, importForm(refresh))),
  ];
}
