"""For a summary of a document that the question names: sentences from all through it."""

from __future__ import annotations

import datetime
from pathlib import PurePosixPath

import numpy as np
import regex

from tts_rag.evidence.focus.lines import lines_of
from tts_rag.evidence.focus.points import most_telling, weight, with_twins
from tts_rag.evidence.focus.shelf import hit_of
from tts_rag.evidence.focus.survey import Pick, Survey
from tts_rag.evidence.scopes.periods import years_in
from tts_rag.journal import Journal
from tts_rag.records import Source
from tts_rag.text.values.names import name_words
from tts_rag.text.words import fold

_HITS = 40
_MOST_PASSAGES = 300
_FEWEST_POINTS, _MOST_POINTS = 16, 30
_CENTRALITY, _FIRST_OF_SECTION = 4.0, 20.0
_NAMED_SHARE = 0.65  # of the words of its title or file name
_NOT_WORDS = regex.compile(r"[_.-]|\bv?\d+\b")
_A_DOCUMENT = regex.compile(
    r"[\"“„«「『《]|\b(?:document|file|policy|handbook|manual|guide|report|minutes|paper|contract"
    r"|agreement|plan|memo|slides|code of|summari[sz]e|summary|resum\w+|résum\w+|zusammen\w*)\b"
    r"|dokument|datei|richtlinie|handbuch|anweisung|anleitung|vereinbarung|bericht|protokoll"
    r"|文書|文档|規程|規則|マニュアル|ガイド|ハンドブック|報告|报告|議事録|手册|要約|总结",
    regex.I,
)


def named_document(survey: Survey) -> Source | None:
    """Of several versions, the newest is meant, or the one of the year named."""
    question = survey.question
    if not _A_DOCUMENT.search(question.text) and "." not in question.text.strip(". "):
        return None
    sources = {hit.source_id: hit.source for hit in survey.search_trusted(question.text, _HITS)}
    asked = set(name_words(_NOT_WORDS.sub(" ", question.text), question.language))
    last_year = max(years_in(question.text), default=datetime.MAXYEAR)

    def fit(source: Source) -> tuple[bool, int, bool, datetime.date]:
        file = PurePosixPath(source.id)
        names = (_NOT_WORDS.sub(" ", name) for name in (source.title or "", file.stem))
        words = [set(name_words(name, question.language)) for name in names]
        shared = max(len(w & asked) * (len(w & asked) >= _NAMED_SHARE * len(w)) for w in words)
        day = source.day or datetime.date.min
        by_file = bool(file.suffix) and fold(file.name) in fold(question.text)
        return by_file, shared, day.year <= last_year, day

    best = max(sources.values(), key=fit, default=None)
    # One word is as likely a topic as a title.
    return best if best and (fit(best)[0] or fit(best)[1] > 1) else None


def pick_outline(source: Source, survey: Survey, journal: Journal) -> list[Pick]:
    passages = survey.shelf.passages(source.id)
    read = passages[:_MOST_PASSAGES]
    lines = lines_of((hit_of(source, passage) for passage in read), survey)
    if not lines:
        return []
    vectors = survey.embed([line.text for line in lines])
    merits = _CENTRALITY * (vectors @ vectors.mean(axis=0)) + weight(lines, survey)
    # Each section, or each stretch of a text that has none, gets a sentence before any gets two.
    stretch = -(-len(lines) // _FEWEST_POINTS)
    sections = [line.remark.quote.headings or at // stretch for at, line in enumerate(lines)]
    if len(set(sections)) < 3:
        sections = [at // stretch for at in range(len(lines))]
    leaders = {sections[at]: at for at in np.argsort(merits, kind="stable").tolist()}
    merits[list(leaders.values())] += _FIRST_OF_SECTION
    count = min(max(_FEWEST_POINTS, 2 * len(leaders)), _MOST_POINTS)
    points = most_telling(lines, merits, count, survey)
    extent = f"its first {len(read)} of {len(passages)} passages, to {read[-1].location}"
    journal.warn(
        f"The summary of {source.id} is drawn from {'all of it' if read == passages else extent}: "
        f"{len(points)} of {len(lines)} sentences were chosen."
    )
    return with_twins(points, [], survey)
