// Chooses the view of a finished job's result.

import { json } from "../api.js";
import { bullets, el, panel } from "../dom.js";
import { counted } from "../words.js";
import { featuresView } from "./features.js";
import { pairsView } from "./pairs.js";
import { reportView } from "./report.js";
import { samplesView } from "./samples.js";
import { pagePath } from "./table.js";

const MOST_SKIPPED = 200;

function remarks({ notes, skipped }) {
  if (!notes?.length && !skipped?.length) return null;
  const shown = skipped?.length > MOST_SKIPPED ? `. The first ${MOST_SKIPPED}:` : "";
  return panel(
    "About your input",
    bullets(notes),
    skipped?.length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, `Skipped ${counted(skipped.length, "record")}${shown}`),
        bullets(skipped.slice(0, MOST_SKIPPED)),
      ),
  );
}

export async function resultView(job, signal) {
  const result = await json(pagePath(job), { signal });
  if (!result.items) return reportView(job, result, signal);
  if (job.kind === "features") return [remarks(result), featuresView(job, result, signal)];
  const view = "sample" in (result.items[0] ?? {}) ? samplesView : pairsView;
  return [remarks(result), await view(job, result, signal)];
}
