"""From a question and where to look, to the excerpts that every later step reads."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from tts_rag.filing.scope import Scope
from tts_rag.filing.trust import with_trust
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Form, Match, Question
from tts_rag.records import Passage
from tts_rag.retrieve.aggregates import Declined, asks_aggregate, over_table
from tts_rag.retrieve.context import label_of
from tts_rag.retrieve.corpus import Corpus, language_of, whole_table
from tts_rag.retrieve.lists import list_around
from tts_rag.retrieve.points import checks_on, named_document, outline_of, points_of
from tts_rag.retrieve.procedures import Style, section_from, steps_around
from tts_rag.retrieve.ranking import Candidate
from tts_rag.retrieve.rows import rows_in
from tts_rag.retrieve.searching import SEARCHED, Search
from tts_rag.settings import Settings
from tts_rag.text.copies import echoes
from tts_rag.text.languages import detect_language

_LEADING = 5  # passages; of the rest, only each source's best is read
_READ = 0.05  # of the best passage's relevance, from which a passage is read for a value
_SUMMED_UP = 0.2  # for a summary
_DECIDING = 0.4  # and for steps, or a yes or no
_READ_WHOLE = 1500  # characters of a source that came with the question


def language_in(corpus: Corpus, text: str) -> str:
    return detect_language(text, likely=set(map(language_of, corpus.search(text, SEARCHED))))


def retrieve(
    question: Question, corpus: Corpus, toolkit: Toolkit, settings: Settings, journal: Journal
) -> tuple[Question, list[Excerpt]]:
    """Return the question with the form and scope that the documents bear out, and its excerpts."""
    queries = question.queries or (question.text,)
    searches = [Search(query, question, corpus, toolkit, settings) for query in queries]
    search = searches[0]
    scope = Scope.of(tag for each in searches for tag in each.scope.tags)
    question = dataclasses.replace(question, scope=scope)

    chosen = computed(question, search, journal)
    if chosen is not None:
        question = dataclasses.replace(question, form=Form.VALUE, yes_no=False)
    elif question.form == Form.SUMMARY and (document := named_document(question.text, search)):
        question = dataclasses.replace(question, document=document.id)
        chosen = outline_of(document, search, toolkit, journal)
        chosen += checks_on(document, question.text, placed(search, _READ, settings))
    elif question.form in (Form.SUMMARY, Form.COMPARISON):
        sides = [placed(each, _SUMMED_UP, settings, reach=2) for each in searches]
        for query, side in zip(queries, sides, strict=True):
            if len(sides) > 1 and not any(each.match.promising for each in side):
                journal.warn(f"Nothing was found for one side of the comparison: {query}.")
        chosen = points_of(sides, searches)
    elif question.form == Form.STEPS:
        chosen = procedures(placed(search, _DECIDING, settings, reach=2), search)
    if chosen is None:
        question = dataclasses.replace(question, form=Form.VALUE)
        chosen = list(
            with_lists(placed(search, _DECIDING if question.yes_no else _READ, settings), corpus)
        )
    return question, as_excerpts(chosen, searches, settings, question.form == Form.VALUE)


def placed(search: Search, share: float, settings: Settings, reach: int = 1) -> list[Candidate]:
    """The best passages of the sources that get a place, best first. `reach` multiplies them."""
    counting = [each for each in search.found if each.source.trust]
    voters = search.places.fill((each.source, each.passage.text) for each in counting)
    ids = {source.id for source in search.corpus.given}.union(*voters)
    ids |= {each.source.id for each in search.found[: settings.top_k] if not each.source.trust}
    # Neither an old edition nor a page that repeats the question, to top the ranking, sets the bar.
    unforced = (each for each in counting if not echoes(each.passage.text, search.asked))
    least = share * next((each.relevance for each in unforced if not search.is_outdated(each)), 0)
    covered = any(map(search.could_answer, counting)) or bool(reach > 1 and search.scope)
    short = {source.id for source in search.corpus.given if len(source.text) <= _READ_WHOLE}
    taken: Counter[tuple[str, Scope]] = Counter()
    chosen: list[Candidate] = []
    for each in search.found:
        taken[key := (each.source.id, each.match.scope)] += 1
        if key[0] in short or (
            key[0] in ids and taken[key] <= reach * settings.passages_per_source
        ):
            leads = taken[key] == 1 or len(chosen) < reach * _LEADING
            promising = covered and leads and each.relevance > least
            chosen.append(each.matching(rank=len(chosen), promising=promising and each in counting))
    return chosen


def with_lists(candidates: Sequence[Candidate], corpus: Corpus) -> Iterator[Candidate]:
    known = {(each.source.id, each.passage): each for each in candidates}
    for candidate in candidates:
        source = candidate.source
        neighbours = corpus.passages(source.id) if candidate.match.promising else ()
        for passage in list_around(candidate.passage, neighbours):
            filler = dataclasses.replace(candidate, passage=passage).matching(promising=False)
            yield known.get((source.id, passage), filler).matching(rank=candidate.match.rank)


def procedures(candidates: Sequence[Candidate], search: Search) -> list[Candidate] | None:
    """Each source's procedure. If no current page has one, the best passage's section is one."""
    read = sorted((each for each in candidates if each.match.promising), key=search.is_outdated)
    found: dict[tuple[str, Scope], list[Candidate]] = {}

    def tell(each: Candidate, passages: Sequence[Passage]) -> None:
        told = [dataclasses.replace(each, passage=passage) for passage in passages]
        found.setdefault((each.source.id, each.match.scope), told)

    for each in read:
        steps = steps_around(each.passage.text, search.corpus.passages(each.source.id))
        # Bullets and "then" are common, so they count only in the best passage.
        if steps and (each is read[0] or steps[1] == Style.NUMBERED):
            tell(each, steps[0])
    if read and all(search.is_outdated(own[0]) for own in found.values()):
        tell(read[0], section_from(read[0].passage, search.corpus.passages(read[0].source.id)))
    return [each for procedure in found.values() for each in procedure] or None


def computed(question: Question, search: Search, journal: Journal) -> list[Candidate] | None:
    """A count or an extreme is worked out over a whole table, and never read off one row."""
    best = next((each for each in search.found if each.source.trust), None)
    if not (best and rows_in(best.passage) and asks_aggregate(question.text, question.language)):
        return None
    table, label = whole_table(search.corpus, best.source.id), label_of(best.source, best.passage)
    result = over_table(question.text, question.language, table, label)
    if result is None:
        return None
    if isinstance(result, Declined):
        journal.warn(result.reason)
        return [best.matching(promising=False)]
    journal.warn(result.method)
    match = Match(computed=result.value)
    return [dataclasses.replace(best, passage=row, match=match) for row in result.rows]


def as_excerpts(
    chosen: Sequence[Candidate], searches: Sequence[Search], settings: Settings, in_order: bool
) -> list[Excerpt]:
    """One for each source. A given source gets at least an empty one, and so a verdict."""
    by_source: dict[str, dict[object, Candidate]] = {}
    for each in chosen:
        by_source.setdefault(each.source.id, {}).setdefault(each.passage, each)
    excerpts = {}
    for source_id, found in by_source.items():
        own = list(found.values())
        if len(own) > 1 and in_order:  # as they stand in the source
            whole = "\n".join(each.text for each in searches[0].corpus.passages(source_id))
            own.sort(key=lambda each: whole.find(each.passage.text))
        editions = [search.edition(source_id) for search in searches]
        excerpts[source_id] = Excerpt(
            own[0].source,
            tuple(each.passage for each in own),
            own[0].language,
            tuple(each.match for each in own),
            edition=next((each for each in editions if each and each.in_force), editions[0]),
        )
    if not (given := searches[0].corpus.given):
        return list(excerpts.values())
    return [
        excerpts.get(source.id)
        or Excerpt(
            dataclasses.replace(with_trust(source, settings.trust), text=""),
            (),
            searches[0].language,
            elsewhere=all(source.id in search.elsewhere for search in searches),
        )
        for source in given
    ]
