"""Filling a prompt with sources and claims, within the model's context."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tts_rag.backends.llm.prompts import SYSTEM, Schema
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources, shortened
from tts_rag.llm.chat import LLM, Message, Request
from tts_rag.llm.quoting import inert, inert_line
from tts_rag.parts import Excerpt, Statement
from tts_rag.retrieve.context import body_start
from tts_rag.settings import Settings
from tts_rag.text.markup import plain

_LONGEST_NAME = 160  # characters of a path, title or heading
_LONGEST_CLAIM = 400


@dataclass(frozen=True, slots=True)
class Prompter:
    llm: LLM
    settings: Settings

    def request(
        self,
        template: str,
        journal: Journal,
        sources: Sequence[Excerpt] = (),
        *,
        numbered: bool = False,
        schema: Schema | None = None,
        tokens: int = 0,
        **fields: object,
    ) -> Request | LLMError:
        """`fields` must be inert already. The reply gets `tokens`, or llm_max_tokens if more."""

        def build(texts: Sequence[str]) -> Request:
            shown = "\n".join(_blocks(sources, iter(texts), numbered))
            prompt = Message("user", template.format(sources=shown, **fields))
            return Request((SYSTEM, prompt), max(tokens, self.settings.llm_max_tokens), schema)

        texts = [(e.source.id, p.text[body_start(p) :]) for e in sources for p in e.passages]
        return fit_sources(self.llm, self.settings, texts, build, journal)


def heading_of(excerpt: Excerpt) -> str:
    """Where a text comes from, and when: often only this names its subject."""
    source, edition = excerpt.source, excerpt.edition
    origin = source.origin if source.origin != source.id else None
    superseded = "superseded" if edition and edition.superseded else None
    return _joined(" | ", (source.id, origin, source.title, source.date, superseded))


def sentence_of(claim: Statement) -> str:
    """A sentence that was copied out needs its heading, which may even reverse it."""
    copied = claim.quote if claim.extracted and claim.value else None
    headings = claim.quote.headings[-2:] if claim.extracted and claim.quote else ()
    text = shortened(inert_line(plain(copied.text) if copied else claim.text), _LONGEST_CLAIM)
    return f"{_joined(' › ', headings)}: {text}" if headings else text


def numbered_lines(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def language_name(code: str) -> str:
    """Named, because models drift to the language of the sources."""
    from babel import Locale

    return Locale("en").languages.get(code) or "the question's language"


def _blocks(excerpts: Sequence[Excerpt], texts: Iterator[str], numbered: bool) -> Iterator[str]:
    number = 0
    for excerpt in excerpts:
        lines, above = [heading_of(excerpt)], ""
        for passage, match in excerpt.matched:
            number += 1
            trail = _joined(" › ", (h for h in passage.headings if h != excerpt.source.title))
            label = [f"[{number}]"] * numbered + [f"# {trail}"] * (trail not in ("", above))
            lines += filter(None, (" ".join(label), inert(next(texts)).strip()))
            if match.computed:
                lines.append(f"(Worked out over the whole table: {inert_line(match.computed)})")
            above = trail
        yield "\n".join(("<source>", *lines, "</source>"))


def _joined(separator: str, names: Iterable[object]) -> str:
    return separator.join(inert_line(str(name))[:_LONGEST_NAME] for name in names if name)
