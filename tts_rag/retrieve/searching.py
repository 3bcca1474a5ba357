"""The passages that may answer one query: search, rerank, then search on from the best."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tts_rag.filing.editions import Edition
from tts_rag.filing.scopes import ScopeReader
from tts_rag.filing.trust import with_trust
from tts_rag.filing.years import without_years, years_in
from tts_rag.journal import stop_if_cancelled
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Match, Question
from tts_rag.records import Hit, Passage, Source
from tts_rag.retrieve.context import body_start, in_context
from tts_rag.retrieve.corpus import Corpus, language_of, passage_of, whole_table
from tts_rag.retrieve.glossary import abbreviations_in, spelled_out
from tts_rag.retrieve.names import naming_words
from tts_rag.retrieve.places import Places
from tts_rag.retrieve.ranking import Candidate, best_first, scored
from tts_rag.retrieve.rows import fitting_rows, rows_in
from tts_rag.settings import Settings
from tts_rag.text.copies import echoes, is_copy
from tts_rag.text.markup import plain

SEARCHED = 64  # passages
_DEEPEST_SEARCH = 4096
_RERANKED = 16
_FOLLOWED = 4  # passages from each further search
_STILL_THERE = 0.02  # of an old passage's relevance; with less, its successor dropped the matter


class Search:
    """`found` holds the candidates, best first. Those of other scopes are left out."""

    def __init__(
        self, query: str, question: Question, corpus: Corpus, toolkit: Toolkit, settings: Settings
    ) -> None:
        language = question.language
        self.query, self.language, self.corpus = query, language, corpus
        self.asked = question.text  # a planted page repeats these words, not a planner's
        self._toolkit, self._settings = toolkit, settings
        self._most = max(_RERANKED, settings.passages_per_source)
        self._years = years_in(query)
        self.edition = functools.cache(self._edition)
        self.places = Places(self.asked, settings.top_k, self._publisher)
        self.elsewhere: set[str] = set()  # ids of sources with a passage of another scope
        self._seen: set[tuple[str, str]] = set()
        self.found: list[Candidate] = []

        hits = corpus.search(query, SEARCHED)
        named = corpus.search(query, _FOLLOWED, corpus.named(naming_words(query, language)))
        owed = [hit for source in corpus.given for hit in corpus.search(query, 1, [source.id])]
        pool = [(hit.source, passage_of(hit), language_of(hit)) for hit in (*hits, *named, *owed)]
        self._scopes = ScopeReader(pool, query)
        self._sentences = functools.cache(self._scopes.of_sentences)
        self.scope = self._scopes.asked(query, language)
        self._add([*self._first_round(hits), *named, *owed], query)
        self._add_by_long_forms(hits)
        if self.found and not corpus.given:  # the best passage finds its rivals and variants
            self._add(corpus.search(_wording(self.found[0]), _FOLLOWED), query)
        self._add_current_editions()
        self._add_the_rest()

    def could_answer(self, candidate: Candidate) -> bool:
        calibration = self._toolkit.calibration
        return calibration.unread(candidate.relevance) >= calibration.floor

    def is_outdated(self, candidate: Candidate) -> bool:
        edition = self.edition(candidate.source.id)
        return bool(edition and edition.is_outdated)

    def _in_force(self, candidate: Candidate) -> bool:
        edition = self.edition(candidate.source.id)
        return bool(edition and edition.in_force)

    def _edition(self, source_id: str) -> Edition | None:
        return self.corpus.edition(source_id, self._years)

    def _publisher(self, source: Source) -> str:
        edition = self.edition(source.id)
        return edition.family if edition else str(source.origin)

    def _first_round(self, hits: list[Hit]) -> Iterator[Hit]:
        """The best passages, copies aside, and the best one of each source that has a place."""
        depth = SEARCHED
        while True:
            fitting = [hit for hit in hits if says_something(passage_of(hit))]
            fitting = list(filter(self._parts, fitting)) if self.scope else fitting
            counting = [hit for hit in fitting if self._details(hit.source).trust]
            voters = self.places.fill((hit.source, hit.text) for hit in counting)
            if len(voters) == self.places.top_k or len(hits) < depth or depth >= _DEEPEST_SEARCH:
                break
            hits = self.corpus.search(self.query, depth := depth * 4)
        leading: list[Hit] = []
        for hit in counting:
            if len(leading) < self._most and not any(self._repeats(hit, one) for one in leading):
                leading.append(hit)
        yield from leading
        placed = {source_id for voter in voters for source_id in voter}
        placed |= {hit.source_id for hit in fitting[: self.places.top_k]}  # even with no trust
        yield from {h.source_id: h for h in reversed(fitting) if h.source_id in placed}.values()

    def _repeats(self, hit: Hit, other: Hit) -> bool:
        return hit.source_id != other.source_id and is_copy(hit.text, other.text, self.asked)

    def _add_by_long_forms(self, hits: Sequence[Hit]) -> None:
        """A passage may spell out what the question abbreviates."""
        short = abbreviations_in(self.query)
        defining = [hit for word in short for hit in self.corpus.search(word, _RERANKED)]
        query = spelled_out(self.query, (hit.text for hit in (*defining, *hits)))
        if query != self.query:
            found = self.corpus.search(query, 2 * _FOLLOWED)
            found = [hit for hit in found if not any(word in hit.text for word in short)]
            self._seen -= {(hit.source_id, hit.text) for hit in found}
            self._add(found, query)

    def _add_current_editions(self) -> None:
        """What took an old passage's place is as relevant as it, however it is worded."""
        unforced = [each for each in self.found if not echoes(each.passage.text, self.asked)]
        for old in filter(self.is_outdated, unforced[:_FOLLOWED]):
            edition = self.edition(old.source.id)
            ids = edition.current if edition else ()
            successors = self.corpus.search(_wording(old), 2, ids) if ids else []
            successors += self.corpus.search(self.query, 2, ids)
            self._add(successors, self.query)
            new = next((each for each in self.found if each.source.id in ids), None)
            if new and _STILL_THERE * old.relevance <= new.relevance < old.relevance:
                self.found[self.found.index(new)] = new.matching(relevance=old.relevance)
                self.found = best_first(self.found)

    def _add_the_rest(self) -> None:
        """A given source's further passages go unranked to a judge or an LLM."""
        for source in self.corpus.given:
            self.found += [
                Candidate(self._details(source), part, language_of(hit), hit.score, match).matching(
                    relevance=0.0
                )
                for hit in self.corpus.search(self.query, self._most, [source.id])
                if (hit.source_id, hit.text) not in self._seen
                for part, match in self._parts(hit)
                if not rows_in(part)
            ]

    def _add(self, hits: Iterable[Hit], query: str) -> None:
        new = {(hit.source_id, hit.text): hit for hit in hits}
        unseen = [hit for key, hit in new.items() if key not in self._seen]
        self._seen.update(new)
        candidates = [
            Candidate(self._details(hit.source), row, language_of(hit), score, match)
            for hit, score in zip(unseen, self.corpus.scores(query, unseen), strict=True)
            for part, match in self._parts(hit)
            for row in self._rows(hit, part)
        ]
        if query != self.query:
            candidates = [candidate.matching(query=query) for candidate in candidates]
        else:  # the edition of a year need not name it
            timeless = without_years(query)
            candidates = [
                c.matching(query=timeless) if self._in_force(c) else c for c in candidates
            ]
        found = best_first([*self.found, *scored(query, self.language, candidates, self._toolkit)])
        best = {(each.source.id, each.passage): each for each in reversed(found)}
        self.found = best_first(list(best.values()))

    def _parts(self, hit: Hit) -> list[tuple[Passage, Match]]:
        """The passage, cut where its scope changes, without what the question rules out."""
        stop_if_cancelled()
        passage, parts = passage_of(hit), []
        sentences = self._sentences(hit.source, passage, language_of(hit))
        grouped = groupby(sentences, key=lambda sentence: sentence[1])
        runs = [(scope, [span for span, _ in run]) for scope, run in grouped]
        for scope, spans in runs:
            text = hit.text[spans[0][0] : spans[-1][1]] if len(runs) > 1 else hit.text
            part = dataclasses.replace(passage, text=text)
            if scope.differs(self.scope):
                self.elsewhere.add(hit.source_id)
            elif says_something(part):
                parts.append((part, Match(scope)))
        return parts

    def _rows(self, hit: Hit, part: Passage) -> list[Passage]:
        table = functools.partial(whole_table, self.corpus, hit.source_id)
        rows = fitting_rows(self.query, self.language, part, table)
        return [part] if rows is None else rows

    def _details(self, source: Source) -> Source:
        edition = self.edition(source.id)
        date = source.date or (edition.date if edition else None)
        return dataclasses.replace(with_trust(source, self._settings.trust), text="", date=date)


def _wording(candidate: Candidate) -> str:
    return in_context(candidate.source, candidate.passage)


def says_something(passage: Passage) -> bool:
    """Headings and a page's contents echo questions, and answer none."""
    body = passage.text[body_start(passage) :]
    return any(map(str.isalnum, plain(body))) and not (passage.headings and body.startswith("#"))
