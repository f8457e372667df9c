// Errors, each beside the field that caused it.

import { fill, withCode } from "../dom.js";

const CONTROLS = ":is(input, textarea, select, button):enabled:not([hidden])";
const inUse = (form, selector) =>
  [...form.querySelectorAll(selector)].filter((field) => !field.closest("[hidden]"));

export function clearProblems(within) {
  for (const place of within.querySelectorAll(".error")) fill(place);
  for (const control of within.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

function mark(field, message) {
  fill(field.querySelector(":scope > .error"), withCode(message));
  const controls = [...field.querySelectorAll(CONTROLS)];
  for (const control of controls) control.ariaInvalid = "true";
  field.closest("details")?.setAttribute("open", "");
  (controls.find((control) => control.checked) ?? controls[0])?.focus({ preventScroll: true });
  field.scrollIntoView({ block: "nearest" });
}

/** A problem that names no field of this form goes beside its submit button. */
export function showProblem(form, { field, message }) {
  const own = inUse(form, "[data-field]").find((one) =>
    one.dataset.field.split(" ").includes(field),
  );
  mark(own ?? form.querySelector(".submit"), message);
}

/** Marks the needed fields that `entries` lack, and says whether there are any. */
export function showMissing(form, entries) {
  const given = new Set(entries.map(([name]) => name));
  // Uploaded profiles name their own proteins.
  if (given.has("pssms")) given.add("proteins");
  const empty = inUse(form, "[data-missing]").filter(
    (one) => !given.has(one.dataset.field.split(" ")[0]),
  );
  for (const field of empty.toReversed()) mark(field, field.dataset.missing);
  return empty.length > 0;
}
