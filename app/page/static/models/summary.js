// What a model is for and how good it is, in plain words. An imported card may lack any entry.

import { el } from "../dom.js";
import { percent } from "../words.js";

const PAIRS_TESTED = {
  "both-unseen": "on proteins it had not seen",
  clusters: "on protein families it had not seen",
  "one-unseen": "on pairs with one new protein",
  random: "on proteins it had already seen, so expect less on new ones",
  split: "on its test pairs",
};

function quality({ kind, evaluation, held_out }) {
  const { accuracy, auroc } = evaluation?.metrics ?? {};
  if (typeof (kind === "pairs" ? auroc : accuracy) !== "number") return "Not evaluated.";
  if (kind === "expression") {
    const guessing = percent(evaluation.baseline?.accuracy);
    return `Right for ${percent(accuracy)} of held-out samples. Guessing the largest class gets ${guessing}.`;
  }
  const separate = held_out?.[0]?.seen_in_training === 0 && held_out[0].metrics?.auroc;
  const tested = PAIRS_TESTED[separate ? "both-unseen" : evaluation.protocol] ?? "on held-out pairs";
  return `AUROC ${Number(separate || auroc).toFixed(2)} ${tested} (0.5 is chance, 1 is perfect).`;
}

export function summary(card) {
  const line = (kind, ...text) => el("span", { class: `line ${kind}` }, text);
  const fact = (title, text) => text && line("muted", el("b", {}, `${title}: `), text);
  return [
    line("", card.description),
    fact("Organisms", card.organisms),
    fact("Classes", !card.shipped && Array.isArray(card.classes) && card.classes.join(", ")),
    fact("Platform", card.platform),
    fact("Values", card.value_scale),
    fact("Tested", quality(card)),
    card.evaluation?.beats_baseline === false && line("caution", "Not clearly better than a trivial guess."),
  ];
}
