// Under an answer: what it cites, what was superseded or outvoted, or else the nearest passages.

import { action, direction, element, facts } from "./dom.js";
import { placeOf, plainCitations } from "./sources.js";

const SET_ASIDE = { Superseded: ["superseded"], Outvoted: ["contradicted", "low score"] };

export function showReferences(node, result, open) {
  const related = result.related.map((near, n) => ({ ...near, plain: result.plain_related[n] }));
  const setAside = Object.entries(SET_ASIDE).map(([heading, kinds]) =>
    group(
      heading,
      result.verdicts
        .filter((verdict) => !verdict.kept && kinds.includes(verdict.kind))
        .map((verdict) => {
          const { title, date } = result.sources.find(({ id }) => id === verdict.source_id) ?? {};
          return entry({ source_id: verdict.source_id, title, date }, open, verdict.reason);
        }),
    ),
  );
  node.replaceChildren(
    group(
      "Sources",
      plainCitations(result).map((cited) => entry(cited, open, "", cited.marker)),
    ),
    ...setAside,
    group(
      "Nearest passages",
      related.map((near) => entry(near, open, near.plain.replace(`${near.title}\n`, ""))),
    ),
  );
}

function group(heading, entries) {
  if (!entries.length) return "";
  return element("section", {}, element("h4", {}, heading), element("ul", {}, entries));
}

function entry(cited, open, words, marker) {
  const name = cited.title ?? cited.source_id;
  return element(
    "li",
    {},
    marker && element("span", { class: "number" }, marker),
    action(() => open(cited), { class: "quiet" }, element("bdi", {}, name)),
    element("span", { class: "facts" }, facts(cited.date, placeOf(cited))),
    words && element("p", { dir: direction(words) }, words),
  );
}
