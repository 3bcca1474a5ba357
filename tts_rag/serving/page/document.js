// A document's stored text, opened at a quote. The server gives only what the key may read.

import { Refusal, storedDocument } from "./client.js";
import { byId, element, facts } from "./dom.js";
import { currentKey } from "./options.js";
import { passageView, placeOf } from "./sources.js";

const dialog = byId("document");
const stored = dialog.querySelector(".stored");
let loading;

// `pasted` are the sources of that question, if it brought its own.
export async function openDocument(cited, pasted) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const { source_id: id, title, date } = cited;
  byId("document-title").replaceChildren(element("bdi", {}, title ?? id));
  dialog.querySelector(".facts").replaceChildren(...facts(title && id, date, placeOf(cited)));
  stored.replaceChildren();
  dialog.showModal();
  try {
    const own = pasted?.find((source) => source.id === id);
    const { passages } = own
      ? { passages: [{ text: own.text, plain: own.text }] }
      : await storedDocument(id, { key: currentKey(), signal });
    show(passages, cited, own ? cited.quote : cited.plain);
  } catch (error) {
    if (signal.aborted) return;
    const message = error instanceof Refusal ? error.message : "The server cannot be reached.";
    stored.replaceChildren(element("p", { class: "problem", role: "alert" }, message));
  }
}

function show(passages, cited, quote) {
  // The same words may stand in several passages: the quote's is the last to begin by its line.
  const number = (location) => Number(location?.match(/\d+/) ?? 0);
  const holding = passages.filter(({ text }) => text.includes(cited.quote));
  const own = holding.findLast((p) => number(p.location) <= number(cited.location)) ?? holding[0];
  const views = passages.map((passage) => {
    const quotes = new Set(passage === own ? [{ plain: quote }] : []);
    return passageView({ text: passage.plain }, quotes);
  });
  for (const view of views) stored.append(view);
  const target = stored.querySelector("mark") ?? views[passages.indexOf(own)];
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "center" });
}

byId("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
