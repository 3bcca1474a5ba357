// The key, and what to read. A limit always shows beside the question, with the options shut too.

import { hasIndex } from "./client.js";
import { byId, counted } from "./dom.js";

export const currentKey = () => byId("key").value.trim();

export function rememberKey() {
  stored((storage) => storage.setItem("key", currentKey()));
}

export function askForKey() {
  offerKey();
  byId("options").open = true;
  byId("key").focus();
  byId("key").select();
}

export function whatToRead() {
  const texts = byId("own")
    .value.split(/\n\s*\n/)
    .filter((text) => text.trim());
  const path = byId("path").value.trim();
  if (texts.length) return { sources: texts.map((text, n) => ({ id: `source ${n + 1}`, text })) };
  return path ? { where: { path } } : {};
}

export function limitInWords() {
  const { sources, where } = whatToRead();
  if (sources) return `Only your ${counted(sources.length, "pasted source")}`;
  return where ? `Only in ${where.path}` : "";
}

function showLimit() {
  const words = limitInWords();
  byId("limit").firstElementChild.textContent = words;
  byId("limit").hidden = !words;
}

function offerKey() {
  byId("key-field").hidden = byId("change-key").hidden = false;
}

// Where a browser blocks storage, even looking at it throws.
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

byId("key").value = stored((storage) => storage.getItem("key")) ?? "";
if (currentKey()) offerKey();
byId("change-key").addEventListener("click", askForKey);
byId("form").addEventListener("input", showLimit);
byId("lift").addEventListener("click", () => {
  byId("own").value = byId("path").value = "";
  showLimit();
  byId("question").focus();
});
// After Back, a browser fills the fields in again without an `input` event.
addEventListener("pageshow", () => setTimeout(showLimit));
// A browser cannot point at a missing field that is folded away.
byId("own").addEventListener("invalid", () => (byId("options").open = true));
hasIndex().then(
  (found) => {
    byId("path-field").hidden = !found;
    if (!found) byId("options").open = byId("own").required = true;
  },
  () => {},
);
