"""An index's documents as single statements: sentences, list items and the cells of tables."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tts_rag.audit.terms import DENIAL, Term, figures_in, names_in
from tts_rag.filing.editions import Edition
from tts_rag.ingest.outline import CODE_BLOCK, LIST_MARK, MARKER
from tts_rag.parts import Excerpt, Statement
from tts_rag.records import Passage, Source
from tts_rag.retrieve.context import label_of, statement_spans
from tts_rag.text.markup import plain
from tts_rag.text.sentences import QUESTION_MARKS, Span
from tts_rag.text.values.mentions import CODE, Mention, find_mentions
from tts_rag.text.words import content_words, stems

_LONGEST = 600  # characters; the encoder reads no further
_KEY_CELLS = 3
_FEW = 2  # words
# The time and the speaker that open a line of a chat.
_CHAT_STAMP = r"\[?(?:[\d./-]{6,10},? )?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?\]?[ -]+[^:\n]{1,30}: "
_ROW = r"[^:;\n#]{1,60}: [^\n]*?; [^:;\n]{1,60}: [^\n]*"
_CELL = regex.compile(r"; (?=[^:;\n]{1,60}: )")
# Lines that the line before does not run on into, whatever it ends with.
_FRESH_LINE = regex.compile(
    rf"(?P<skip>{CODE_BLOCK}|^#{{1,6}} [^\n]*)|^(?P<row>{_ROW})$"
    rf"|^{_CHAT_STAMP}|^\p{{Lu}}[^:.\n]{{0,30}}: ",
    regex.M,
)
_SOFT_BREAK = regex.compile(rf"(?<=\S ?)\n(?![ \t]*(?:{MARKER}|[\n|>]))")
# A long listing is cut into passages that have no fence.
_CODE = regex.compile(r'[{}]|" ?: ?["\[\d]|(?<!\S)--[a-z]|::')
_COUNTED = regex.compile(r"(line|paragraph) (\d+)(.*)", regex.S)
_TEXT_FILE = regex.compile(r"[^#]*\.(?:txt|md|markdown)", regex.I)
_TWO_ROWS = regex.compile(r"^[^\n:]+: .*\n\n[^\n:]+: ", regex.M)


@dataclass(frozen=True, eq=False)
class Sentence:
    """One statement. Of `source` only the details are read, never its text."""

    source: Source
    passage: Passage
    quote: Passage  # verbatim, with its own place
    text: str  # as the models read it
    language: str
    edition: Edition | None = None
    key: str = ""  # the cell that opens `text`, and says which row of a table it is from

    @property
    def is_superseded(self) -> bool:
        return bool(self.edition and self.edition.superseded)

    @property
    def family(self) -> str:
        """The same for all editions of its page."""
        return self.edition.family if self.edition else self.source.id

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.source, (self.passage,), self.language, edition=self.edition)

    @functools.cached_property
    def label(self) -> str:
        return label_of(self.source, self.passage)

    @functools.cached_property
    def words(self) -> list[str]:
        return content_words(self.text, self.language)

    @functools.cached_property
    def figures(self) -> tuple[Term, ...]:
        found = figures_in(self.text, self.language, self.source.date)
        return tuple(figure for figure in found if figure.start >= len(self.key))

    @functools.cached_property
    def names(self) -> tuple[Term, ...]:
        return tuple(names_in(self.text, self.language))

    @functools.cached_property
    def frame(self) -> str:
        """What it says apart from its figures and denials, which move a vector far."""
        text = self.text
        for mention in reversed(find_mentions(text, self.language)):
            if mention.kind != CODE and mention.start >= len(self.key):
                text = f"{text[: mention.start]}X{text[mention.end :]}"
        return DENIAL.sub("", text)

    def denies(self, other: Sentence) -> bool:
        """Whether just one of the two has a word of denial."""
        return bool(DENIAL.search(self.text)) != bool(DENIAL.search(other.text))

    def overlap(self, other: Sentence) -> float:
        """The share of their words that they have in common."""
        own, theirs = stems(self.words), stems(other.words)
        return 2 * len(own & theirs) / (len(own) + len(theirs) or 1)

    def swapped_words(self, other: Sentence) -> list[str]:
        """Of two that differ in a word or two: "Drills are held monthly", "... annually"."""
        own, theirs = (set(content_words(each.frame, each.language)) for each in (self, other))
        is_swap = all(0 < len(rest) <= _FEW for rest in (own - theirs, theirs - own))
        return sorted(own ^ theirs) if is_swap and len(own & theirs - {"x"}) >= _FEW else []

    def is_other_row(self, other: Sentence) -> bool:
        own, theirs = (find_mentions(each.key, each.language) for each in (self, other))
        return bool(own and theirs) and not all(map(Mention.equals, own, theirs))

    def claim(self, value: str | None = None) -> Statement:
        return Statement(self.text, self.language, value=value, extracted=True)


@dataclass(frozen=True, slots=True)
class Assertion:
    """A statement, and the words in it that are at issue, unless it is all of them."""

    sentence: Sentence
    value: str | None = None


@dataclass(frozen=True, slots=True)
class Link:
    """Two statements on one fact."""

    one: Assertion
    other: Assertion
    agrees: bool
    likeness: float = 1.0  # apart from their values


def sentences_of(
    source: Source, passage: Passage, language: str, edition: Edition | None = None
) -> Iterator[Sentence]:
    is_markdown = source.id.lower().endswith((".md", ".markdown"))
    for (start, end), is_row in _spans(passage.text, language, is_markdown):
        said = passage.text[start:end]
        text = regex.sub(rf"^{_CHAT_STAMP}", "", LIST_MARK.sub("", " ".join(plain(said).split())))
        if any(map(str.isalpha, text)) and not (
            text.endswith(QUESTION_MARKS) or _CODE.search(text)
        ):
            quote = dataclasses.replace(passage, text=said, location=_place(source, passage, start))
            key = _CELL.split(text)[0] if is_row else ""
            for part in _cells(text, language) if is_row else [text]:
                yield Sentence(source, passage, quote, part[:_LONGEST], language, edition, key)


def _spans(text: str, language: str, is_markdown: bool) -> Iterator[tuple[Span, bool]]:
    """Each sentence or row, and whether it is a row."""
    start = 0
    for line in (*_FRESH_LINE.finditer(text), None):
        end = line.start() if line else len(text)
        block = _SOFT_BREAK.sub(" ", text[start:end]) if is_markdown else text[start:end]
        for first, last in statement_spans(block, language):
            yield (start + first, start + last), False
        start = line.end() if line and (line["skip"] or line["row"]) else end
        if line and line["row"]:
            yield line.span(), True


def _cells(row: str, language: str) -> Sequence[str]:
    """Each cell that has a figure, after the cells that say what the row is about."""
    first, *cells = _CELL.split(row)
    valued = [
        cell
        for cell in cells
        if any(m.kind != CODE for m in find_mentions(cell.partition(": ")[2][:_LONGEST], language))
    ]
    key = "; ".join([first, *(cell for cell in cells if cell not in valued)][:_KEY_CELLS])
    return [f"{key}; {cell}" for cell in valued] or [row]


def _place(source: Source, passage: Passage, start: int) -> str | None:
    """A statement's own line or paragraph, where the index knows only that of its passage."""
    counted = _COUNTED.fullmatch(passage.location or "")
    # A record's line is that of its file, and a Markdown table's rows were respaced.
    has_own_lines = _TEXT_FILE.fullmatch(source.id) and not _TWO_ROWS.search(passage.text)
    if not counted or (counted[1] == "line" and not has_own_lines):
        return passage.location
    above = passage.text[:start]
    further = above.count("\n") - above.count("\n\n") * (counted[1] == "paragraph")
    return f"{counted[1]} {int(counted[2]) + further}{counted[3]}"
