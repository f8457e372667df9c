// Past and running jobs, newest first.

import { json, request } from "../api.js";
import { action, el, fill, heading, panel, table } from "../dom.js";
import { moment } from "../words.js";
import { done, isOver, pause, tag, title, took } from "./status.js";

const PAGE = "jobs?limit=25";

/** A row whose cells change in place, so that a refresh never takes the keyboard's focus. */
function jobRow(job) {
  const [status, time] = [el("td"), el("td", { class: "wide-only" })];
  const remove = async () => {
    if (!confirm("Delete this job and its result? This cannot be undone.")) return;
    await request(`jobs/${job.id}`, { method: "DELETE" });
    row.node.remove();
  };
  const row = {
    node: el(
      "tr",
      {},
      el(
        "td",
        {},
        el("a", { href: `#/jobs/${job.id}` }, title(job)),
        job.model && el("span", { class: "line muted" }, job.model),
      ),
      status,
      el("td", {}, moment(job.created_at)),
      time,
      el("td", { class: "number" }, action("Delete", remove, { class: "quiet danger" })),
    ),
    update(latest) {
      row.over = isOver(latest);
      fill(status, tag(latest), latest.status === "running" && ` ${done(latest)}`);
      fill(time, took(latest));
    },
  };
  row.update(job);
  return row;
}

export async function jobList(signal) {
  const rows = new Map();
  const pages = [];
  const headings = [
    "Job",
    "Status",
    "Submitted",
    el("th", { class: "wide-only" }, "Took"),
    el("td"),
  ];
  const list = table("Jobs", headings, []);
  let next = PAGE;

  async function addPage() {
    const page = await json(next, { signal });
    pages.push(next);
    for (const job of page.items) {
      rows.set(job.id, jobRow(job));
      list.querySelector("tbody").append(rows.get(job.id).node);
    }
    next = page.next && `jobs${new URL(page.next).search}`;
    older.hidden = !next;
  }

  async function keepFresh() {
    while (!signal.aborted) {
      await pause(2);
      if ([...rows.values()].every((row) => row.over || !row.node.isConnected)) continue;
      for (const page of pages) {
        for (const job of (await json(page, { signal })).items) rows.get(job.id)?.update(job);
      }
    }
  }

  const older = action("Show older jobs", addPage);
  await addPage();
  keepFresh().catch(() => {}); // The list stays as it last was.
  const none = el(
    "p",
    {},
    "No jobs yet. ",
    el("a", { href: "#/pairs" }, "Score a pair of proteins"),
    " to begin.",
  );
  return [
    heading("Jobs", "Each job has its own address, and keeps its result until it is deleted."),
    panel(null, rows.size ? [list, el("div", { class: "actions" }, older)] : none),
  ];
}
