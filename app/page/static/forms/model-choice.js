// The choice of a model, among those of one kind that are ready or can read uploaded profiles.

import { el, fill, hint } from "../dom.js";
import { summary } from "../models/summary.js";
import { folded, group } from "./fields.js";

const HELP = {
  pairs: "Choose by organism: a model does much worse on species unlike those it learned from.",
  expression: "A model knows only its own classes, and needs the genes that it was trained on.",
};
const DEFAULT = "human";
const PSSM_SOURCES = ["search", "psiblast"];

export const modelChoice = (kind) =>
  group(
    { name: "model", label: "Model", help: HELP[kind], missing: "Choose a model." },
    el("div", { "data-models": kind }),
  );

/** The user's own models come first, then the default one. */
export const inOrder = (cards) =>
  cards.toSorted((a, b) => a.shipped - b.shipped || (b.name === DEFAULT) - (a.name === DEFAULT));

const choice = (card, checked) =>
  el(
    "label",
    { class: "model" },
    el("input", { type: "radio", name: "model", value: card.name, checked }),
    el("span", {}, el("strong", {}, card.name), summary(card)),
  );

/** Lists `cards` in each choice of the form, keeping what was chosen unless `wanted` is given. */
export function offerModels(form, cards, wanted) {
  for (const box of form.querySelectorAll("[data-models]")) {
    const own = inOrder(cards).filter((card) => card.kind === box.dataset.models);
    const chosen = wanted ?? box.querySelector(":checked")?.value ?? DEFAULT;
    const choices = (offered) =>
      el(
        "div",
        { class: "choices" },
        offered.map((card) => choice(card, card.name === chosen)),
      );
    const waiting = own.filter((card) => !card.ready);
    const uploadable = waiting.filter((card) => PSSM_SOURCES.includes(card.recipe.profile));
    fill(
      box,
      choices(own.filter((card) => card.ready)),
      waiting.length > 0 &&
        hint(
          `Not ready on this server: ${waiting.map((card) => card.name).join(", ")}. `,
          el("a", { href: "#/models" }, "See what is needed"),
          ".",
        ),
      uploadable.length > 0 && folded("Models for your own profiles", choices(uploadable)),
    );
  }
}
