// Form controls. A control's name is the API's field, and one that starts with "_" is not sent.
// `data-field` lists the API's fields whose errors belong beside it.

import { el, hint, newId } from "../dom.js";

export const errorPlace = () => el("p", { class: "error", id: newId(), role: "alert" });

/** `content` holds the controls, and `control` is the one that the label points to. */
export function field(
  { name, label, help, missing, answersFor = name },
  control,
  content = control,
) {
  const [error, about] = [errorPlace(), help && hint(help)];
  control.id = newId();
  if (about) about.id = newId();
  control.setAttribute("aria-describedby", [about?.id, error.id].join(" ").trim());
  return el(
    "div",
    { class: "field", "data-field": answersFor, "data-missing": missing },
    el("label", { for: control.id }, label),
    about,
    content,
    error,
  );
}

export function text({ placeholder, ...about }) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return field(about, el("input", { name: about.name, type: "text", placeholder, ...plain }));
}

/** A text input, since a number input sends nothing, silently, for what it cannot read. */
export function number(about) {
  const whole = text(about);
  whole.querySelector("input").inputMode = "decimal";
  return whole;
}

export function select({ options, ...about }) {
  const listed = Object.entries(options).map(([value, label]) => el("option", { value }, label));
  return field(about, el("select", { name: about.name }, listed));
}

const tick = (name, value, label, checked) =>
  el("label", { class: "check" }, el("input", { type: "checkbox", name, value, checked }), label);

export const check = ({ name, value, label }) =>
  el("div", { class: "field", "data-field": name }, tick(name, value, label), errorPlace());

export const group = ({ name, label, help, missing }, ...content) =>
  el(
    "fieldset",
    { class: "field", "data-field": name, "data-missing": missing },
    el("legend", {}, label),
    help && hint(help),
    content,
    errorPlace(),
  );

/** Several of `options`, of which the first starts ticked. */
export const checks = ({ options, ...about }) =>
  group(
    about,
    Object.entries(options).map(([value, label], at) => tick(about.name, value, label, !at)),
  );

export const row = (...fields) => el("div", { class: "row" }, fields);

export const folded = (title, ...fields) =>
  el("details", { class: "more" }, el("summary", {}, title), fields);

export const more = (...fields) => folded("More options", fields);

/** Chooses which of the form's `when` parts are in use. */
export function modes(name, label, options) {
  const choices = Object.entries(options).map(([value, title], at) =>
    el("label", {}, el("input", { type: "radio", name, value, checked: !at }), title),
  );
  return el("div", { class: "modes", role: "radiogroup", "aria-label": label }, choices);
}

export const when = (mode, value, ...content) =>
  el("fieldset", { "data-mode": mode, "data-value": value, role: "none" }, content);

/** Hides the parts of other modes. They are disabled too, which keeps them out of the request. */
export function applyModes(form) {
  for (const part of form.querySelectorAll("[data-mode]")) {
    part.hidden = part.disabled = form.elements[part.dataset.mode].value !== part.dataset.value;
  }
}
