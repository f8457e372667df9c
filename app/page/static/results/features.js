// The result of a features job: selected genes, or proteins with a heat map of each profile.

import { picture } from "../api.js";
import { el, failure, fill } from "../dom.js";
import { count, counted, shortName } from "../words.js";
import { resultTable } from "./table.js";

const GENES = [
  { title: "Rank", sort: "rank", cell: (item) => item.rank },
  { title: "Gene", sort: "gene", cell: (item) => item.gene },
  { title: "Name", sort: "name", cell: (item) => item.name },
];
const PROTEINS = [
  { title: "Protein", sort: "protein", cell: (item) => shortName(item.protein) },
  { title: "Residues", number: true, cell: (item) => count(item.sequence.length) },
  { title: "Notes", cell: (item) => item.notes.join(" ") },
];

export function featuresView(job, first, signal) {
  if (!first.profile_source) {
    return resultTable({
      job,
      first,
      signal,
      columns: GENES,
      title: counted(first.total, "selected gene"),
    });
  }
  const detail = el("section", { class: "panel", "aria-label": "The chosen protein's profile" });
  let latest;
  async function show({ protein }) {
    latest = protein;
    const path = `jobs/${job.id}/plots/${encodeURIComponent(protein)}.png`;
    const image = await picture(path, `The profile of ${protein}`, signal).catch(failure);
    if (latest === protein) fill(detail, image);
  }
  return [
    detail,
    resultTable({
      job,
      first,
      signal,
      columns: PROTEINS,
      show,
      detail,
      title: counted(first.total, "protein"),
    }),
  ];
}
