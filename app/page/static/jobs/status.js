// A job's state in words, and an estimate of its time.

import { el } from "../dom.js";
import { duration } from "../words.js";

const KINDS = {
  predict: "Prediction",
  screen: "Screen",
  features: "Features",
  train: "Training",
  evaluate: "Evaluation",
};
const STATES = {
  queued: "Waiting",
  running: "Running",
  succeeded: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};
const PACE_SECONDS = 120;

export const title = (job) => KINDS[job.kind] ?? job.kind;
export const isOver = (job) => job.finished_at !== null;
export const tag = (job) => el("span", { class: `tag ${job.status}` }, STATES[job.status]);
export const done = (job) => `${Math.floor(100 * job.progress)}%`;

export const took = (job) =>
  job.started_at &&
  isOver(job) &&
  duration((new Date(job.finished_at) - new Date(job.started_at)) / 1000);

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

/**
 * Gives a function of (progress, time in seconds) that returns the seconds left, or null.
 * It goes by the recent pace, on this computer's clock alone, which may differ from the server's.
 */
export function estimator() {
  let steps = [];
  return (progress, now) => {
    if (progress < steps.at(-1)?.progress) steps = [];
    if (progress !== steps.at(-1)?.progress) steps.push({ progress, now });
    while (steps.length > 3 && now - steps[1].now > PACE_SECONDS) steps.shift();
    // A job's first steps are slow, while its worker loads what it needs.
    const from = steps[Math.floor(steps.length / 3)];
    const [gained, seconds] = [progress - from.progress, now - from.now];
    const telling =
      steps.length > 2 && seconds >= 2 && (gained >= 0.02 || steps.length > 9 || seconds >= 30);
    return telling ? ((1 - progress) * seconds) / gained : null;
  };
}
