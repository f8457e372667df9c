// A form that submits a job. It is built once, so what was entered is still there on coming back.

import { json, request } from "../api.js";
import { action, el, fill, heading, hint } from "../dom.js";
import { storedKey } from "../key.js";
import { curl } from "./curl.js";
import { applyModes, errorPlace } from "./fields.js";
import { offerModels } from "./model-choice.js";
import { clearProblems, showMissing, showProblem } from "./problems.js";
import { setFiles } from "./source.js";

/** By job id, a function that reopens the job's form, with the job's problem if it has one. */
export const waysBack = new Map();

const exampleAddress = (name) => `page/examples/${name}`;

export const exampleText = async (name) => (await request(exampleAddress(name))).text();

function entered(form) {
  return [...new FormData(form)]
    .map(([name, value]) => [name, value instanceof File ? value : value.trim() && value])
    .filter(([, value]) => (value instanceof File ? value.name : value));
}

/** Sets controls in order, so that a mode comes before the fields that it shows. */
async function enter(form, { values = {}, files = {} }) {
  const named = (name) => [...form.querySelectorAll(`[name="${name}"]:enabled`)];
  for (const [name, value] of Object.entries(values)) {
    for (const control of named(name)) {
      if (["radio", "checkbox"].includes(control.type)) control.checked = control.value === value;
      else control.value = value;
    }
    applyModes(form);
  }
  for (const [name, file] of Object.entries(files)) {
    const input = named(name).find((control) => control.type === "file");
    setFiles(input, [new File([await exampleText(file)], file)]);
  }
}

function exampleBar(form, example, changed) {
  const status = el("p", { class: "hint", role: "status" });
  const load = async () => {
    const chosen = await example(form);
    await enter(form, chosen);
    clearProblems(form);
    changed();
    const links = Object.values(chosen.files ?? {}).map((name) => [
      " ",
      el("a", { href: exampleAddress(name), download: name }, name),
    ]);
    fill(status, chosen.about, links);
  };
  form.addEventListener("input", () => fill(status));
  return el("div", { class: "example" }, action("Load an example", load), status);
}

const asItIs = (value) => value;

function build({ name, path, verb, inputs, beside, example, prepare = asItIs, locate = asItIs }) {
  const command = el("pre", { tabindex: 0 });
  const copy =
    navigator.clipboard &&
    action("Copy", async () => {
      await navigator.clipboard.writeText(command.textContent);
      copy.textContent = "Copied";
    });
  const submit = el("button", { class: "primary" }, verb);
  const form = el("form", { class: "task", novalidate: true });
  const sent = () => prepare(entered(form)).filter(([field]) => !field.startsWith("_"));

  function changed() {
    applyModes(form);
    command.textContent = curl(new URL(path, location).href, sent(), Boolean(storedKey()));
    if (copy) copy.textContent = "Copy";
  }

  async function send(event) {
    event.preventDefault();
    if (submit.ariaBusy) return;
    clearProblems(form);
    if (showMissing(form, entered(form))) return;
    const body = new FormData();
    for (const entry of sent()) body.append(...entry);
    [submit.ariaBusy, submit.textContent] = ["true", "Sending…"];
    try {
      const job = await json(path, { method: "POST", body });
      waysBack.set(job.id, (problem) => {
        built.problem = problem;
        location.hash = `#/${name}`;
      });
      if (form.isConnected) location.hash = `#/jobs/${job.id}`;
    } catch (problem) {
      showProblem(form, locate(problem, form));
    } finally {
      [submit.ariaBusy, submit.textContent] = [null, verb];
    }
  }

  fill(
    form,
    el("div", { class: "panel" }, exampleBar(form, example, changed), inputs()),
    el("div", { class: "panel beside" }, beside()),
    el(
      "div",
      { class: "finish" },
      el("div", { class: "submit" }, submit, errorPlace()),
      el(
        "details",
        { class: "command" },
        el("summary", {}, "The same request with curl"),
        command,
        el("div", { class: "actions" }, copy, hint("Run it in the folder that holds your files.")),
      ),
    ),
  );
  for (const type of ["input", "change"]) {
    form.addEventListener(type, ({ target }) => {
      if (target.closest(".field")) clearProblems(target.closest(".field"));
      changed();
    });
  }
  form.addEventListener("problem", ({ detail }) => showProblem(form, detail));
  form.addEventListener("submit", send);
  const built = { form, changed, problem: null };
  return built;
}

/**
 * The view of a form, whose argument names a model to choose. In the `definition`:
 *
 * - `name` is the view's address, `path` its route in the API, and `verb` its button's label.
 * - `inputs()` and `beside()` build the two panels.
 * - `example(form)` gives the `values` and `files` to enter, and a few words `about` them.
 * - `prepare(entries)` may turn what was entered into what is sent, and `locate(problem, form)`
 *   then traces a refusal back to the control.
 */
export function jobForm(definition) {
  let built;
  return async (signal, model) => {
    const { items } = await json("models", { signal });
    const { form, changed, problem } = (built ??= build(definition));
    offerModels(form, items, model);
    changed();
    built.problem = null;
    if (problem) setTimeout(() => showProblem(form, problem));
    return [heading(definition.title, definition.lead), form];
  };
}
