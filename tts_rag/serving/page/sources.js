// Each source with its verdict, and its passages with the cited words marked.

import { counted, direction, element, facts } from "./dom.js";
import { feedbackButtons } from "./feedback.js";

const LONG_PASSAGE = 400; // characters
const OPENING = 90;

export const plainCitations = (result) =>
  result.citations.map((cited, number) => ({ ...cited, plain: result.plain_quotes[number] }));

// A location may end in its heading, which is often the title.
export const placeOf = ({ location, title }) => location?.replace(`, ${title}`, "");

// By position: a source's own id is a document's text.
export const jumpToSource = (position) => (event) => {
  const card = event.target.closest(".turn").querySelector(`[data-position="${position}"]`);
  card.closest("details").open = true;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "center" });
};

export const scoreText = (score) =>
  score === null ? "–" : `${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(2)}`;

const FOLDED = {
  copy: (number) => `${counted(number, "repeat")} of another source, counted once`,
  "off topic": (number) => `${counted(number, "source")} with no answer to the question`,
};

// Cited sources first, then other kept ones, then those that were dropped for what they say.
export function inOrder(result) {
  const rank = (verdict) => {
    const cited = result.citations.find((citation) => citation.source_id === verdict.source_id);
    if (cited) return cited.marker - result.citations.length - 1;
    return verdict.kept ? 0 : 2 + Object.keys(FOLDED).indexOf(verdict.kind);
  };
  return result.verdicts
    .map((verdict, position) => ({ verdict, position, rank: rank(verdict) }))
    .sort((one, other) => one.rank - other.rank);
}

// Fills a section with the sources that were kept, or with those that were not.
export function showSources(section, result, kept) {
  const chosen = inOrder(result).filter(({ verdict }) => verdict.kept === kept);
  const open = [];
  const folded = new Map();
  for (const { verdict, position, rank } of chosen) {
    const card = sourceCard(result, verdict, position);
    if (rank < 2) open.push(card);
    else folded.set(verdict.kind, [...(folded.get(verdict.kind) ?? []), card]);
  }
  const groups = [...folded].map(([kind, cards]) =>
    element("details", {}, element("summary", {}, FOLDED[kind](cards.length)), cards),
  );
  section.hidden = !chosen.length;
  section.querySelector("small").textContent =
    `${chosen.length} of ${counted(result.verdicts.length, "source")}`;
  section.querySelector("div").replaceChildren(...open, ...groups);
}

function tone({ kept, kind }) {
  if (kept) return kind === "disputed" ? "disputed" : "kept";
  return kind in FOLDED || kind === "superseded" ? "aside" : "dropped";
}

function sourceCard(result, verdict, position) {
  const source = result.sources.find(({ id }) => id === verdict.source_id) ?? { passages: [] };
  const unplaced = new Set(plainCitations(result).filter((c) => c.source_id === verdict.source_id));
  const passages = source.passages.map((passage) =>
    foldedIfLong(passageView(untitled(passage, source), unplaced)),
  );
  for (const { plain, location } of unplaced) {
    passages.push(passageView({ text: plain, location }, unplaced));
  }
  const name = element("bdi", {}, source.title ?? verdict.source_id);
  const link =
    source.url && element("a", { href: source.url, rel: "noreferrer", target: "_blank" }, name);
  const details = [
    source.title && verdict.source_id,
    source.date,
    (source.trust ?? 1) !== 1 && `trust ${source.trust}`,
    verdict.score !== null && `score ${scoreText(verdict.score)}`,
  ];
  return element(
    "article",
    { "data-position": position, class: `source ${tone(verdict)}`, tabindex: -1 },
    element(
      "header",
      {},
      element("h4", {}, link || name),
      element("span", { class: "badge" }, verdict.kind),
    ),
    element("p", { class: "facts" }, facts(...details)),
    element("p", { class: "reason" }, verdict.reason),
    passages,
    result.takes_feedback && feedbackButtons(verdict.source_id),
  );
}

// The card's heading already gives the title.
function untitled({ text, plain, location }, { title }) {
  const rest = plain.split("\n").slice(1).join("\n").trimStart();
  return { text: rest && text.startsWith(`# ${title}\n`) ? rest : plain, location };
}

function foldedIfLong(view) {
  const text = view.querySelector("blockquote").textContent;
  if (text.length <= LONG_PASSAGE || view.querySelector("mark")) return view;
  const opening = `${[...text].slice(0, OPENING).join("").trimEnd()}…`;
  return element("details", {}, element("summary", { dir: direction(text) }, opening), view);
}

// Marks the citations that this passage holds, and takes them out of `unplaced`.
export function passageView({ text, location }, unplaced) {
  const spans = [];
  for (const citation of unplaced) {
    const start = text.indexOf(citation.plain);
    if (start < 0) continue;
    spans.push({ start, end: start + citation.plain.length, cited: citation });
    unplaced.delete(citation);
  }
  const place = spans.length === 1 ? spans[0].cited.location : location; // the quote's own line
  const parts = [];
  let done = 0;
  for (const { start, end, cited } of spans.sort((one, other) => one.start - other.start)) {
    const quoted = text.slice(Math.max(start, done), end); // quotes can overlap
    const mark = element("mark", { tabindex: -1 }, quoted);
    if (cited.marker) mark.dataset.marker = cited.marker;
    parts.push(text.slice(done, start), mark);
    done = Math.max(done, end);
  }
  return element(
    "figure",
    {},
    element("blockquote", { dir: direction(text) }, parts, text.slice(done)),
    place && element("figcaption", {}, element("bdi", {}, place)),
  );
}
