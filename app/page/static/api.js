// Calls to the HTTP API, with the user's key. Addresses are relative to the page.

import { el } from "./dom.js";
import { askForKey, storedKey } from "./key.js";

/** A problem document as an error. `status` is 0 when the server did not answer. */
export class Problem extends Error {
  constructor({ detail, field = null, status = 0 }) {
    super(detail);
    Object.assign(this, { field, status });
  }
}

export async function request(path, options = {}) {
  const key = storedKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    options.signal?.throwIfAborted();
    const also = options.body ? " If you changed a file after choosing it, choose it again." : "";
    throw new Problem({ detail: `The server did not answer. Check that it is running.${also}` });
  });
  if (response.ok) return response;
  // A proxy answers in its own way.
  const { status } = response;
  const body = await response.json().catch(() => null);
  const problem = new Problem({ detail: `The server answered ${status}.`, ...body, status });
  if (status === 401 || status === 403) askForKey(Boolean(key));
  throw problem;
}

export const json = async (path, options) => (await request(path, options)).json();

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;

/** A link cannot carry the key, so the file is fetched and then handed to the browser. */
export async function download(path, name) {
  const response = await request(path);
  const given = /filename="(.+)"/.exec(response.headers.get("Content-Disposition"))?.[1];
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name ?? given }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** An image of the API's, kept until `signal` says that its view has closed. */
export async function picture(path, alt, signal) {
  const src = URL.createObjectURL(await (await request(path, { signal })).blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  return el("img", { src, alt });
}
