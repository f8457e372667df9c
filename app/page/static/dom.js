// Builds elements. A string child always becomes a text node, so no text is ever read as markup.

const present = (value) => value !== null && value !== undefined && value !== false;

/** Replaces the children. Lists are flattened, and null, undefined and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
  return node;
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export const el = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

let ids = 0;
export const newId = () => `id${++ids}`;

export const hint = (...text) => el("p", { class: "hint" }, text);

export const heading = (title, lead) =>
  el("div", { class: "heading" }, el("h1", { tabindex: -1 }, title), lead && el("p", {}, lead));

export const panel = (title, ...content) =>
  el("section", { class: "panel" }, title && el("h2", {}, title), content);

export const bullets = (lines) =>
  lines?.length > 0 &&
  el(
    "ul",
    { class: "notes" },
    lines.map((line) => el("li", {}, line)),
  );

/** The server's messages mark commands and field names with backticks. */
export const withCode = (text) =>
  String(text)
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? el("code", {}, part) : part));

export const failure = (error) =>
  el("p", { class: "error", role: "alert" }, withCode(error.message));

/** A button that runs one slow action at a time, and shows its failure beside itself. */
export function action(label, run, attributes = {}) {
  let shown = null;
  const onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    shown?.remove();
    try {
      await run();
    } catch (error) {
      button.parentNode.append((shown = failure(error)));
    } finally {
      button.ariaBusy = null;
    }
  };
  const button = el("button", { type: "button", onclick, ...attributes }, label);
  return button;
}

/** A table that scrolls sideways when narrow. A heading is text or a `th`; a row is a `tr`. */
export function table(label, headings, rows) {
  const head = headings.map((one) => (one instanceof Node ? one : el("th", {}, one)));
  return el(
    "div",
    { class: "scroll", role: "region", "aria-label": label, tabindex: 0 },
    el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows)),
  );
}

export function bar(share, kind = "") {
  const filled = el("span", { class: kind });
  filled.style.width = `${100 * share}%`;
  return el("span", { class: "bar", "aria-hidden": "true" }, filled);
}

/** Holds `draw(width)`, drawn again when the width changes, so that its text keeps its size. */
export function fitted(draw) {
  const box = el("div", { class: "fitted" });
  let drawn = 0;
  new ResizeObserver(() => {
    const width = box.clientWidth;
    if (width && width !== drawn) requestAnimationFrame(() => fill(box, draw((drawn = width))));
  }).observe(box);
  return box;
}
