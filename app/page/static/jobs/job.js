// One job: its progress while it runs, then its result.

import { json, Problem, request } from "../api.js";
import { action, el, failure, fill, heading, hint, panel } from "../dom.js";
import { waysBack } from "../forms/form.js";
import { resultView } from "../results/result.js";
import { duration, moment } from "../words.js";
import { done, estimator, isOver, pause, tag, title, took } from "./status.js";

function progressPanel(id) {
  const [meter, words] = [el("progress", { "aria-label": "Progress" }), el("p", { class: "pace" })];
  const secondsLeft = estimator();
  const cancel = action("Cancel the job", () => request(`jobs/${id}/cancel`, { method: "POST" }));
  const node = panel(
    null,
    words,
    meter,
    hint("You can close this page. The job goes on, and this address will show its result."),
    el("div", { class: "actions" }, cancel),
  );
  function update(job) {
    if (job.status === "queued" && !job.progress) return fill(words, "Waiting for a free worker");
    meter.value = job.progress;
    const left = secondsLeft(job.progress, performance.now() / 1000);
    const estimate =
      left === null ? "estimating the time left" : `about ${duration(Math.max(left, 1))} left`;
    return fill(words, el("strong", {}, `${done(job)} done`), `, ${estimate}`);
  }
  return { node, update, say: (text) => fill(words, text) };
}

/** Follows the job to its end, and outlasts a restart of the server. */
async function ended(job, progress, onChange, signal) {
  while (!isOver(job)) {
    progress.update(job);
    onChange(job);
    const headers = { Prefer: "wait=1, return=minimal" };
    const next = () =>
      json(`jobs/${job.id}`, { headers, signal }).catch(async (error) => {
        if (!(error instanceof Problem) || [401, 403, 404].includes(error.status)) throw error;
        progress.say(`${error.message} Trying again…`);
        await pause(2);
        return next();
      });
    job = await next();
  }
  return job;
}

function outcome(job, signal) {
  if (job.status === "succeeded") return resultView(job, signal);
  return panel(
    null,
    job.error
      ? failure(new Problem(job.error))
      : el("p", {}, "This job was cancelled, so it has no result."),
  );
}

export async function jobView(signal, id) {
  const first = await json(`jobs/${id}`, { signal });
  const [state, facts, ways] = [
    el("span", { role: "status" }),
    el("span"),
    el("div", { class: "actions" }),
  ];
  const body = el("div", { class: "stack" });

  function describe(job) {
    if (state.textContent !== tag(job).textContent) fill(state, tag(job));
    const parts = [
      job.model && `Model ${job.model}`,
      moment(job.created_at),
      took(job) && `took ${took(job)}`,
    ];
    fill(facts, parts.filter(Boolean).join(" · "));
  }

  async function follow() {
    const progress = progressPanel(id);
    fill(body, !isOver(first) && progress.node);
    const job = await ended(first, progress, describe, signal);
    describe(job);
    const back = waysBack.get(id);
    fill(ways, back && action("Change the input", () => back(job.error && new Problem(job.error))));
    fill(body, el("p", { class: "hint loading" }, "Loading…"));
    fill(body, await outcome(job, signal));
  }

  follow().catch((error) => fill(body, failure(error)));
  return [
    el("div", { class: "job-heading" }, heading(title(first), [state, " ", facts]), ways),
    body,
  ];
}
