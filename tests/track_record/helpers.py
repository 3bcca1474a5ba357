"""Facts and snippets of named origins."""

import itertools
from dataclasses import replace

from tests.fact_sheets import sheet
from tts_rag import Source
from tts_rag.track_record.scores import Scores
from tts_rag.track_record.store import Feedback, History, TrackRecord, entries_of

_NUMBERS = itertools.count()


def fact(*sides, **trust):
    """Each side is a string of one-letter origins, or a list of names."""
    number = next(_NUMBERS)
    return [
        [(Source(o, "", trust=trust.get(o, 1)), f"Fact {number} is value {value}.") for o in side]
        for value, side in enumerate(sides)
    ]


def scores_of(facts, feedback=(), age=0.0, kind=Scores):
    entries = [e._replace(age=age) for n, each in enumerate(facts) for e in entries_of(n, each)]
    return kind(History(entries, [Feedback(*each) for each in feedback]))


def weights(facts, origins, **options):
    scores = scores_of(facts, **options)
    return [scores.standing(origin).weight for origin in origins]


def steady(count, honest="abcd", liars="xy"):
    """Two of the honest against one liar, in every combination in turn."""
    meetings = itertools.product(itertools.combinations(honest, 2), liars)
    return [fact(*sides) for sides in itertools.islice(itertools.cycle(meetings), count)]


def sources(year=1932, origins="ab", lie=1957, liars="x", **details):
    """Snippets for the scripted models, one page of each origin."""
    said = [(origin, year) for origin in origins] + [(origin, lie) for origin in liars]
    return [replace(sheet(f"{o}/{year}", f"{y}."), origin=o, **details.get(o, {})) for o, y in said]


def seeded(path):
    """A record in which x and y have lost 12 facts each against a, b, c and d."""
    TrackRecord(path).add(*steady(24))
    return path
