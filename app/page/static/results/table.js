// A result's rows, a page at a time. The server sorts, so an order holds across all pages.

import { download, json } from "../api.js";
import { action, el, failure, fill, hint, table } from "../dom.js";
import { count } from "../words.js";

const ROWS = 25;
const FORMATS = { csv: "CSV", tsv: "TSV", parquet: "Parquet" };

export const pagePath = (job, query = {}) =>
  `jobs/${job.id}/result?${new URLSearchParams({ limit: ROWS, ...query })}`;

/**
 * A column is `{ title, cell(item), sort, number, wideOnly }`, where `sort` is its name in the API.
 * With `show(item)`, a click on a row, or on the button in its first cell, shows that row in
 * `detail`.
 */
export function resultTable({ job, first, signal, title, columns, formats, show, detail }) {
  let state = { offset: 0, sort: "" };
  let asked = 0;
  const [range, trouble] = [el("span", { role: "status" }), el("div")];
  const classes = (column) =>
    [column.number && "number", column.wideOnly && "wide-only"].filter(Boolean).join(" ");

  const headings = columns.map((column) => {
    const onclick = () => {
      const [usual, reverse] = column.number
        ? [`-${column.sort}`, column.sort]
        : [column.sort, `-${column.sort}`];
      go({ offset: 0, sort: state.sort === usual ? reverse : usual });
    };
    return el(
      "th",
      { class: classes(column) },
      column.sort
        ? el("button", { type: "button", class: "sort", onclick }, column.title)
        : column.title,
    );
  });
  const grid = table(title, headings, []);
  const body = grid.querySelector("tbody");

  function choose(tr, item) {
    for (const other of body.children) other.ariaCurrent = other === tr ? "true" : null;
    show(item);
  }

  function row(item) {
    const cells = columns.map((column, at) =>
      el(
        "td",
        { class: classes(column) },
        show && !at
          ? el("button", { type: "button", class: "link" }, column.cell(item))
          : column.cell(item),
      ),
    );
    const onclick = () => {
      choose(tr, item);
      detail.scrollIntoView({ block: "nearest" });
    };
    const tr = el("tr", show ? { class: "choosable", onclick } : {}, cells);
    return tr;
  }

  const turn = (label, step) => {
    const button = el("button", { type: "button" }, label);
    button.addEventListener(
      "click",
      () => button.ariaDisabled !== "true" && go({ ...state, offset: state.offset + step }),
    );
    return button;
  };
  const [previous, next] = [turn("Previous", -ROWS), turn("Next", ROWS)];

  function draw({ items, total }) {
    fill(body, items.map(row));
    range.textContent = `${count(state.offset + 1)} to ${count(state.offset + items.length)} of ${count(total)}`;
    previous.ariaDisabled = String(state.offset === 0);
    next.ariaDisabled = String(state.offset + ROWS >= total);
    columns.forEach(({ sort }, at) => {
      headings[at].ariaSort =
        state.sort === sort ? "ascending" : state.sort === `-${sort}` ? "descending" : null;
    });
    if (show && items.length) choose(body.firstChild, items[0]);
  }

  async function go(wanted) {
    const mine = ++asked;
    grid.ariaBusy = "true";
    const page = await json(pagePath(job, wanted), { signal }).catch((error) => error);
    if (mine !== asked) return;
    grid.ariaBusy = null;
    fill(trouble, page instanceof Error && failure(page));
    if (page instanceof Error) return;
    state = wanted;
    draw(page);
  }

  draw(first);
  const downloads = Object.entries({ ...FORMATS, ...formats }).map(([format, label]) =>
    action(label, () => download(`jobs/${job.id}/result?format=${format}`), {
      "aria-label": `Download ${label}`,
    }),
  );
  return el(
    "section",
    { class: "panel" },
    el(
      "div",
      { class: "spread" },
      el("h2", {}, title),
      el("div", { class: "actions" }, el("span", { class: "muted" }, "Download"), downloads),
    ),
    first.total ? grid : hint("There are no rows."),
    trouble,
    el(
      "div",
      { class: "actions pager" },
      show && first.total > 1 && hint("Choose a row to see it in detail."),
      first.total > ROWS && [range, previous, next],
    ),
  );
}
