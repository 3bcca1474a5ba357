// A turn's two answers: filtered, and with every source kept.

import { action, counted, direction, element } from "./dom.js";
import { plainCitations } from "./sources.js";

const MEANINGS = {
  corroborated: "Independent sources back this answer and outweigh any that differ.",
  uncorroborated: "Not all of this is confirmed by a second, independent source.",
  disputed: "The sources disagree and no side prevails, so each is given.",
  unanswered: "None of the sources that were found answers the question.",
};
const APPENDIX = /\n\n(?:Sources|Set aside|Notes):\n- /;

export function showPartial(card, content) {
  showText(card, content.split(APPENDIX)[0], () => undefined);
}

export function showNote(card, message) {
  finish(card, message && element("p", {}, message));
}

export function showFiltered(card, result, asked, open) {
  const badge = card.querySelector(".badge");
  card.dataset.status = badge.textContent = result.status;
  badge.hidden = false;
  if (result.nothing_matches) {
    showText(card, result.warnings.join("\n"), () => undefined);
    return finish(card);
  }
  showCited(card, result, open, () => "marker");
  if (result.confidence !== null) {
    card.querySelector(".confidence").textContent =
      `confidence ${Math.round(100 * result.confidence)}%`;
  }
  const reworded = result.question && result.question !== asked.replace(/\s+/g, " ");
  finish(
    card,
    element("p", {}, meaning(result)),
    reworded ? element("p", {}, "Searched for: ", element("bdi", {}, result.question)) : "",
    ...warnings(result),
  );
}

export function showUnfiltered(card, result, filtered, open) {
  const isDropped = (cited) =>
    filtered.verdicts.some((verdict) => verdict.source_id === cited.source_id && !verdict.kept);
  showCited(card, result, open, (cited) => (isDropped(cited) ? "marker bad" : "marker"));
  const dropped = new Set(result.citations.filter(isDropped).map((cited) => cited.source_id));
  const alarm = `It cites ${counted(dropped.size, "source")} that the filter dropped.`;
  finish(
    card,
    element("p", {}, "The same search and writer, with every source kept."),
    dropped.size ? element("p", { class: "bad" }, alarm) : "",
    ...warnings(result),
  );
}

function meaning({ status, verdicts }) {
  const contested = verdicts.some(({ kind }) => kind === "contradicted");
  const dissent = status === "uncorroborated" && contested ? " Some sources disagree." : "";
  return MEANINGS[status] + dissent;
}

function showCited(card, result, open, style) {
  const citations = plainCitations(result);
  showText(card, result.text, (marker) => {
    const cited = citations.find((citation) => citation.marker === marker);
    if (!cited) return undefined;
    const label = `Citation ${marker}: ${cited.title ?? cited.source_id}`;
    const attributes = { class: style(cited), title: label, "aria-label": label };
    return action(() => open(cited), attributes, marker);
  });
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

function warnings(result) {
  return result.warnings.map((warning) => element("p", { class: "warning" }, warning));
}

function finish(card, ...notes) {
  card.removeAttribute("aria-busy");
  card.querySelector(".about").replaceChildren(...notes);
}
