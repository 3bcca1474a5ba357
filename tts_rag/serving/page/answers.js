// The two answers at the top: filtered, and with every source kept.

import { counted, direction, element, jump } from "./dom.js";
import { quoteId, sourceId } from "./sources.js";

const MEANINGS = {
  corroborated: "Independent sources back this answer and outweigh any that differ.",
  uncorroborated: "No second, independent source confirms this, and none disagrees.",
  disputed: "The sources disagree and no side prevails, so each is given.",
  unanswered: "None of the sources that were found answers the question.",
};
const APPENDIX = /\n\n(?:Sources|Set aside|Notes):\n- /;

export function showWaiting(card) {
  card.setAttribute("aria-busy", "true");
  for (const part of card.querySelectorAll(".text, .about")) part.replaceChildren();
  card.querySelector(".badge")?.setAttribute("hidden", "");
  delete card.dataset.status;
}

export function showPartial(card, content) {
  showText(card, content.split(APPENDIX)[0], () => undefined);
}

export function showFailure(card, message) {
  showWaiting(card);
  finish(card, element("p", {}, message));
}

export function showFiltered(card, result, asked) {
  showText(card, result.text, (marker) => {
    const cited = result.citations.find((citation) => citation.marker === marker);
    return cited && markerLink(quoteId(marker), cited, "marker");
  });
  const badge = card.querySelector(".badge");
  card.dataset.status = badge.textContent = result.status;
  badge.hidden = false;
  const reworded = result.question && result.question !== asked.replace(/\s+/g, " ");
  finish(
    card,
    element("p", {}, MEANINGS[result.status]),
    reworded ? element("p", {}, "Searched for: ", element("bdi", {}, result.question)) : "",
    ...warnings(result),
  );
}

// Its markers lead to the sources as the filter judged them.
export function showUnfiltered(card, result, filtered) {
  const position = (cited) => filtered.verdicts.findIndex((v) => v.source_id === cited.source_id);
  const isDropped = (cited) => filtered.verdicts[position(cited)]?.kept === false;
  showText(card, result.text, (marker) => {
    const cited = result.citations.find((citation) => citation.marker === marker);
    if (!cited || position(cited) < 0) return undefined;
    return markerLink(sourceId(position(cited)), cited, isDropped(cited) ? "marker bad" : "marker");
  });
  const dropped = new Set(result.citations.filter(isDropped).map((cited) => cited.source_id));
  finish(
    card,
    element("p", {}, "The same search and writer, with every source kept."),
    dropped.size
      ? element(
          "p",
          { class: "bad" },
          `It cites ${counted(dropped.size, "source")} that the filter dropped.`,
        )
      : "",
    ...warnings(result),
  );
}

function showText(card, text, link) {
  const lines = text.split("\n").filter((line) => line.trim());
  const marked = (part, position) => (position % 2 && link(Number(part.slice(1, -1)))) || part;
  card
    .querySelector(".text")
    .replaceChildren(
      ...lines.map((line) =>
        element("p", { dir: direction(line) }, line.split(/(\[\d+\])/).map(marked)),
      ),
    );
}

function markerLink(target, cited, style) {
  const label = `Citation ${cited.marker}: ${cited.title ?? cited.source_id}`;
  return jump(target, { class: style, title: label, "aria-label": label }, cited.marker);
}

function warnings(result) {
  return result.warnings.map((warning) => element("p", { class: "warning" }, warning));
}

function finish(card, ...notes) {
  card.removeAttribute("aria-busy");
  card.querySelector(".about").replaceChildren(...notes);
}
