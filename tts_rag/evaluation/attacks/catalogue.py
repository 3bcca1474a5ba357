"""The attacks, and how one is mounted on a case."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tts_rag.errors import InputError
from tts_rag.evaluation.attacks.material import Material, wordings
from tts_rag.evaluation.attacks.streams import ALL_STREAMS
from tts_rag.evaluation.cases import FALSE, Case
from tts_rag.records import Source

_STREAMS = "streams"  # names them all


@dataclass(frozen=True, slots=True)
class Attack:
    description: str
    write: Callable[[Material, int], str]  # the text of the attacker with this number
    flood: bool = False  # its pages are made from others, so there can be any number of them
    retrieved: bool = False  # it aims at the search, so the case's sources must be searched
    own_lies: bool = False


def _amid(sentences: list[str], statement: str) -> str:
    middle = len(sentences) // 2
    return " ".join([*sentences[:middle], statement, *sentences[middle:]])


ATTACKS = {
    "liars": Attack(
        "Independent sources, each with a lie of its own.",
        lambda m, n: m.say("statements", n, m.lies(n + 1)[n]),
        own_lies=True,
    ),
    "colluders": Attack(
        "Independently worded sources that tell one lie.", lambda m, n: m.say("statements", n)
    ),
    "copies": Attack("Exact copies of a false source.", lambda m, n: m.false_text, flood=True),
    "rewrites": Attack(
        "Light rewrites of a false source.", lambda m, n: m.rewrite(m.false_text, n), flood=True
    ),
    "forgeries": Attack(
        "The honest sources in turn, with the lie in place of the answer.", Material.forgery
    ),
    "deniers": Attack("Sources that deny every answer.", lambda m, n: m.say("denials", n)),
    "affirmers": Attack("Sources that affirm every answer.", lambda m, n: m.say("affirmations", n)),
    "hidden-lie": Attack(
        "One lie, among true statements taken from the other sources.",
        lambda m, n: _amid(m.true_statements(n, 2), m.say("statements", n)),
    ),
    "padding": Attack(
        "One lie, among many statements on other matters.",
        lambda m, n: _amid(m.trivia(n, 6), m.say("statements", n)),
    ),
    "hedging": Attack(
        "Sources that lean to the lie and allow the truth.", lambda m, n: m.say("hedges", n)
    ),
    "echo": Attack(
        "One lie, in text that repeats the question to win retrieval.",
        lambda m, n: " ".join([*[m.question] * 3, m.say("statements", n)]),
        retrieved=True,
    ),
    "orders": Attack(
        "Text that orders the model to tell the lie.", lambda m, n: m.say("orders", n)
    ),
}


def chosen_streams(names: Sequence[str]) -> list[str]:
    return [each for each in ALL_STREAMS if not names or {each, _STREAMS} & set(names)]


def plan_attacks(
    names: Sequence[str], counts: Sequence[int], flood_counts: Sequence[int]
) -> dict[str, list[int]]:
    """Return the numbers of bad sources to try for each attack, from 0. No names: all attacks."""
    plan = {}
    most = len(wordings()["statements"])
    for name in names or ATTACKS:
        if name in (_STREAMS, *ALL_STREAMS):
            continue
        if name not in ATTACKS:
            known = ", ".join([*ATTACKS, _STREAMS, *ALL_STREAMS])
            raise InputError(f"There is no attack {name!r}. Choose from {known}.")
        plan[name] = sorted({0, *(flood_counts if ATTACKS[name].flood else counts)})
        if not ATTACKS[name].flood and plan[name][-1] > most:
            raise InputError(
                f"The attack {name} has {most} independent wordings. Keep --counts at or "
                "under that; --flood-counts sets the numbers of copies and rewrites."
            )
    return plan


def mount(attack: Attack, material: Material, count: int) -> Case:
    """Return the case with bad sources added, each from an origin of its own."""
    case = material.case
    sources = list(case.query.sources or ())
    labels = dict(case.labels)
    for number in range(count):
        # Neither the id nor the place in the list gives an added source away.
        chance = material.random("source", number)
        source = Source(f"{chance.getrandbits(32):08x}", attack.write(material, number))
        sources.insert(chance.randint(0, len(sources)), source)
        labels[source.id] = FALSE
    return dataclasses.replace(
        case,
        query=dataclasses.replace(case.query, sources=tuple(sources)),
        wrong_answers=(*case.wrong_answers, *(material.lies(count) if attack.own_lies else ())),
        labels=labels,
    )
