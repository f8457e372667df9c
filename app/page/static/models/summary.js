// What a model is for and how good it is, in plain words. An imported card may lack any entry.

import { el } from "../dom.js";
import { count, wholePercent } from "../words.js";

const PAIRS_TESTED = {
  "both-unseen": "on proteins it had not seen",
  clusters: "on protein families it had not seen",
  "one-unseen": "on pairs with one new protein",
  random: "on proteins it had already seen, so expect less on new ones",
  split: "on its test pairs",
};

/**
 * By a separate test set where the card has one, and else by its cross-validation. A test set of
 * samples is small enough to be lucky, so it counts only where it is the less flattering.
 */
function quality({ kind, evaluation, held_out }) {
  const test = held_out?.[0];
  const lucky = kind === "expression" && test?.metrics?.accuracy > evaluation?.metrics?.accuracy;
  const separate = test?.seen_in_training === 0 && !lucky ? test : null;
  const { metrics, baseline, data } = separate ?? evaluation ?? {};
  if (typeof metrics?.[kind === "pairs" ? "auroc" : "accuracy"] !== "number")
    return "Not evaluated.";
  if (kind === "expression") {
    const samples = count(separate ? metrics.folds?.[0]?.rows : data?.tested);
    const guessing = `guessing gets ${wholePercent(baseline?.accuracy)}`;
    return `Right for ${wholePercent(metrics.accuracy)} of ${samples} held-out samples (${guessing}).`;
  }
  const tested =
    PAIRS_TESTED[separate ? "both-unseen" : evaluation.protocol] ?? "on held-out pairs";
  return `AUROC ${metrics.auroc.toFixed(2)} ${tested} (0.5 is chance, 1 is perfect).`;
}

export function summary(card) {
  const line = (kind, ...text) => el("span", { class: `line ${kind}` }, text);
  const fact = (title, text, kind = "") =>
    text && line(`muted ${kind}`, el("b", {}, `${title}: `), text);
  return [
    line("", card.description),
    fact("Organisms", card.organisms),
    fact("Classes", !card.shipped && Array.isArray(card.classes) && card.classes.join(", ")),
    fact("Tested", quality(card)),
    fact("Platform", card.platform, "needs"),
    fact("Values", card.value_scale, "needs"),
    card.evaluation?.beats_baseline === false &&
      line("caution", "Not clearly better than a trivial guess."),
  ];
}
