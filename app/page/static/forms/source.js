// A field that takes a file, chosen or dropped, and where `placeholder` is given also pasted text.

import { el, fill } from "../dom.js";
import { counted, size } from "../words.js";
import { field } from "./fields.js";

export function setFiles(input, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

export function source({ placeholder, multiple, ...about }) {
  const { name, label } = about;
  const input = el("input", { type: "file", name, multiple, hidden: true });
  const pasted = placeholder && el("textarea", { name, placeholder, rows: 4, spellcheck: "false" });
  const status = el("span", { class: "chosen" });
  const choose = el("button", { type: "button", onclick: () => input.click() });
  const remove = el("button", { type: "button", "aria-label": `Remove ${label}` }, "Remove");
  const box = el("div", { class: "source" }, pasted, el("div", {}, status, remove, choose, input));

  function update() {
    const files = [...input.files];
    const [bytes, any] = [files.reduce((sum, file) => sum + file.size, 0), files.length > 0];
    const title = files.length > 1 ? counted(files.length, "file") : files[0]?.name;
    const empty = pasted ? "Paste above, or drop a file here" : "Drop a file here";
    fill(status, any ? [el("strong", {}, title), " ", size(bytes)] : empty);
    choose.textContent = any ? "Change" : "Choose file";
    choose.ariaLabel = `${choose.textContent}: ${label}`;
    remove.hidden = !any;
    box.classList.toggle("filled", any);
    if (pasted) pasted.hidden = pasted.disabled = any;
  }

  input.addEventListener("change", update);
  remove.addEventListener("click", () => {
    setFiles(input, []);
    (pasted ?? choose).focus();
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    box.addEventListener(type, () => box.classList.toggle("over", type === "dragover"));
  }
  box.addEventListener("drop", ({ dataTransfer: { files } }) => {
    if (files.length > 1 && !multiple) {
      const detail = { field: name, message: "Drop one file here, not several." };
      box.dispatchEvent(new CustomEvent("problem", { bubbles: true, detail }));
    } else if (files.length) setFiles(input, files);
  });
  update();
  return field(about, pasted ?? choose, box);
}
