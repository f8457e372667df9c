// Numbers, times and names as people read them.

const format = (options) => {
  const formatter = new Intl.NumberFormat("en", options);
  return (value) => (typeof value === "number" ? formatter.format(value) : "–");
};

export const count = format({});
export const figure = format({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const amount = format({ maximumSignificantDigits: 4 });
export const wholePercent = format({ style: "percent" });
const tenths = format({ style: "percent", minimumFractionDigits: 1 });
const twoDigits = format({ style: "percent", maximumSignificantDigits: 2 });

/** Never rounds to a certainty that the number does not have. */
export function percent(share) {
  if (share >= 0.9995 && share < 1) return ">99.9%";
  if (share > 0 && share < 1e-6) return "<0.0001%";
  return share < 0.001 ? twoDigits(share) : tenths(share);
}

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 1) return "under a second";
  if (seconds < 90) return counted(Math.round(seconds), "second");
  if (seconds < 5400) return counted(Math.round(seconds / 60), "minute");
  return counted(Math.round(seconds / 360) / 10, "hour");
}

export const moment = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function size(bytes) {
  return bytes < 1e6
    ? `${count(Math.ceil(bytes / 1e3))}\u00a0kB`
    : `${count(Math.round(bytes / 1e6))}\u00a0MB`;
}

/** A UniProt id by its entry name, and anything long, such as a bare sequence, by its two ends. */
export function shortName(name, most = 24) {
  const entry = name.replace(/^(sp|tr)\|\w+\|(?=.)/, "");
  return entry.length > most ? `${entry.slice(0, most / 2 - 1)}…${entry.slice(-most / 2)}` : entry;
}
