// The grid of stances. Sources go down the side: ids make poor headings.

import { action, direction, element } from "./dom.js";
import { inOrder, jumpToSource, scoreText } from "./sources.js";

const SIGNS = {
  support: ["✓", "supports"],
  contradict: ["✕", "contradicts"],
  abstain: ["·", "does not say"],
  unjudged: ["?", "not judged"],
};

export function grid(result) {
  const name = (position) => `C${position + 1}`;
  const claims = result.claims.map((claim, position) =>
    element(
      "li",
      {},
      element("b", {}, name(position)),
      element("span", { dir: direction(claim.text) }, claim.text),
    ),
  );
  const head = element(
    "tr",
    {},
    element("th", { scope: "col" }, "Source"),
    result.claims.map((claim, n) => element("th", { scope: "col", title: claim.text }, name(n))),
    element("th", { scope: "col" }, "Score"),
  );
  const rows = inOrder(result).map(({ verdict, position }) =>
    element(
      "tr",
      { class: verdict.kept ? "kept" : "aside" },
      element(
        "th",
        { scope: "row" },
        action(jumpToSource(position), { class: "quiet" }, breakable(verdict.source_id)),
      ),
      result.claims.map((claim) => cell(claim, verdict.source_id)),
      element("td", { class: "score" }, scoreText(verdict.score)),
    ),
  );
  return [
    element("ol", {}, claims),
    element("table", {}, element("thead", {}, head), element("tbody", {}, rows)),
  ];
}

// A long id wraps at its slashes.
function breakable(id) {
  return element(
    "bdi",
    {},
    id.split(/(?<=\/)/).flatMap((part) => [part, element("wbr")]),
  );
}

function cell(claim, id) {
  const stance = Object.hasOwn(claim.stances, id) ? claim.stances[id] : "unjudged";
  const [sign, words] = SIGNS[stance];
  const attributes = { class: `sign ${stance}`, role: "img", "aria-label": words, title: words };
  return element("td", {}, element("span", attributes, sign));
}
