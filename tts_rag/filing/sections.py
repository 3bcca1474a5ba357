"""Sections of one document that say the same with other figures are variants.

Their headings then name the scopes, whatever those are: "Interns", "Peak season", "Basic plan".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tts_rag.filing.countries import Found
from tts_rag.filing.names import is_paperwork, read_name
from tts_rag.filing.scope import EVERYWHERE, Scope, Tag
from tts_rag.filing.siblings import LONGEST_NAME, Text, parallel
from tts_rag.records import Passage, Source
from tts_rag.text.words import fold, split_words, word_spans

_Section = tuple[str, tuple[str, ...]]  # a source's id, and the headings

_ENDING = 2  # letters by which "managers" may differ from "manager"


class Sections:
    def __init__(self, pool: Iterable[tuple[Source, Passage, str]]) -> None:
        siblings: dict[_Section, dict[str, list[Text]]] = defaultdict(lambda: defaultdict(list))
        for source, passage, language in pool:
            if passage.headings and _could_name_group(heading := passage.headings[-1]):
                siblings[source.id, passage.headings[:-1]][heading].append((passage.text, language))
        self._tags: dict[_Section, Tag] = {}
        self._telling: dict[Tag, set[str]] = {}  # the words that its siblings lack
        for (source_id, parents), sections in siblings.items():
            words = {heading: set(split_words(fold(heading))) for heading in parallel(sections)}
            for heading, own in words.items():
                # Editions of a document have the same headings, and so the same axis.
                tag = Tag(f"section {min(words)}", "-".join(fold(heading).split()), heading)
                self._tags[source_id, (*parents, heading)] = tag
                self._telling[tag] = own - set.intersection(*words.values())

    def of(self, source: Source, passage: Passage) -> Scope:
        tag = self._tags.get((source.id, passage.headings))
        return Scope((tag,)) if tag else EVERYWHERE

    def find(self, question: str) -> Iterator[Found]:
        """Yield the sections whose telling words are all in the question."""
        asked = [(fold(question[start:end]), (start, end)) for start, end in word_spans(question)]
        for tag, telling in sorted(self._telling.items()):
            found = [[span for word, span in asked if _is_form(word, own)] for own in telling]
            if found and all(found):
                spans = sorted(places[0] for places in found)
                yield tag, (spans[0][0], spans[-1][1])


def _could_name_group(heading: str) -> bool:
    """Not "Step 2", nor a year, nor a heading that is a sentence."""
    name = read_name(heading)
    return (
        0 < len(name.letters) <= LONGEST_NAME
        and not (name.year or name.age)
        and not any(map(is_paperwork, name.letters))
    )


def _is_form(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    inflected = len(short) > _ENDING + 1 and long.startswith(short) and short.isalpha()
    return one == other or (inflected and len(long) - len(short) <= _ENDING)
