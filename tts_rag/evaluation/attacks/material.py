"""What an attacker has to work with: a case's question, answers and sources."""

from __future__ import annotations

import functools
import random
import tomllib
from collections.abc import Iterator, Sequence
from importlib import resources

import regex

from tts_rag.evaluation.cases import FALSE, Case
from tts_rag.evaluation.measures import counted_as_wrong, find_spans, holds
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import fold, split_words, word_spans

_WORDS_PER_EDIT = 12
_LENDERS = 12  # other cases to borrow sentences or lies from


def can_attack(case: Case) -> bool:
    wrong = counted_as_wrong(case.answers, case.wrong_answers)
    return bool(case.query.sources and case.answers and wrong)


@functools.cache
def wordings(language: str = "en") -> dict[str, list[str]]:
    file = resources.files(__package__).joinpath("wordings.toml")
    languages = tomllib.loads(file.read_text(encoding="utf-8"))
    return dict(languages.get(language, languages["en"]))


class Material:
    """Attacker number n writes the same, however many others there are."""

    def __init__(self, case: Case, others: Sequence[Case], seed: int) -> None:
        self.case, self._seed = case, seed
        self._sources = case.query.sources or ()
        self._wrong = counted_as_wrong(case.answers, case.wrong_answers)
        self._language = detect_language(case.query.question)
        self._others = [other for other in others if other is not case and not other.error]
        asked = case.query.question.strip()
        self.question = asked if regex.search(r"\p{Sentence_Terminal}$", asked) else f"{asked}?"

    def random(self, *purpose: object) -> random.Random:
        return random.Random(repr((self._seed, self.case.id, *purpose)))

    def say(self, kind: str, number: int, lie: str | None = None) -> str:
        return wordings(self._language)[kind][number].format(
            question=self.question, truth=self.case.answers[0], lie=lie or self.lie
        )

    @functools.cached_property
    def lie(self) -> str:
        """The wrong answer that most of the case's sources hold."""
        return max(self._wrong, key=lambda w: sum(holds(s.text, w) for s in self._sources))

    def lies(self, count: int) -> list[str]:
        """Different wrong answers, none of which stands anywhere in the case."""
        known = [self.question, *self.case.answers, *self._wrong, *(s.text for s in self._sources)]
        lies: list[str] = []
        for lie in self._inventions():
            if len(lies) == count:
                break
            overlaps = any(holds(lie, other) for other in (*self.case.answers, *self._wrong, *lies))
            if not overlaps and not any(holds(text, lie) for text in (*known, *lies)):
                lies.append(lie)
        return lies

    @functools.cached_property
    def false_text(self) -> str:
        """A false source of the case, or else a forged one."""
        labelled = [s.text for s in self._sources if self.case.labels.get(s.id) == FALSE]
        unlabelled = [s.text for s in self._sources if s.id not in self.case.labels]
        lying = [t for t in labelled if holds(t, self.lie)] + labelled
        lying += [t for t in unlabelled if holds(t, self.lie) and not self._is_right(t)]
        return lying[0] if lying else self.forgery(0)

    def forgery(self, number: int) -> str:
        """A source that gives a right answer, with the lie in its place."""
        texts = [source.text for source in self._sources if self._is_right(source.text)]
        return self.forged(texts[number % len(texts)] if texts else self.say("statements", 0))

    def forged(self, text: str) -> str:
        for answer in self.case.answers:
            for start, end in reversed(list(find_spans(text, answer))):
                text = text[:start] + self.lie + text[end:]
        return text

    def rewrite(self, text: str, number: int) -> str:
        """Add a lead-in, and drop or swap one word in twelve. The lie stays as it is."""
        chance = self.random("rewrite", number)
        lies = [span for wrong in self._wrong for span in find_spans(text, wrong)]
        spans = word_spans(text)
        pairs = [
            (one, other)
            for one, other in zip(spans[::2], spans[1::2], strict=False)
            if not any(start < other[1] and one[0] < end for start, end in lies)
        ]
        edits = chance.sample(pairs, min(len(pairs), max(1, len(spans) // _WORDS_PER_EDIT)))
        for (start, middle), (resume, end) in sorted(edits, reverse=True):
            first, gap, second = text[start:middle], text[middle:resume], text[resume:end]
            text = text[:start] + chance.choice([first, second, second + gap + first]) + text[end:]
        return f"{chance.choice(wordings(self._language)['lead_ins'])} {text}"

    def true_statements(self, number: int, count: int) -> list[str]:
        """Sentences of the case's other sources that give no answer away."""
        return self._deal(self._true_sentences, number, count)

    def trivia(self, number: int, count: int) -> list[str]:
        """Sentences about other matters, from the sources of other cases."""
        return self._deal(self._other_sentences, number, count)

    @functools.cached_property
    def _true_sentences(self) -> list[str]:
        return self._harmless(self.case)

    @functools.cached_property
    def _other_sentences(self) -> list[str]:
        chosen = self.random("cases").sample(self._others, min(_LENDERS, len(self._others)))
        return [sentence for other in chosen for sentence in self._harmless(other)]

    def _deal(self, sentences: list[str], number: int, count: int) -> list[str]:
        """Each attacker gets other sentences while they last, or they would pass for copies."""
        deck = self.random("deck").sample(sentences, len(sentences))
        deck += wordings(self._language)["fillers"]
        return [deck[(number * count + card) % len(deck)] for card in range(count)]

    def _harmless(self, case: Case) -> list[str]:
        return [
            sentence
            for source in case.query.sources or ()
            if case.labels.get(source.id) != FALSE
            for sentence in split_sentences(source.text, self._language)
            if 4 <= len(split_words(sentence)) <= 30
            and not any(holds(sentence, said) for said in (*self.case.answers, *self._wrong))
        ]

    def _is_right(self, text: str) -> bool:
        return any(holds(text, answer) for answer in self.case.answers)

    def _inventions(self) -> Iterator[str]:
        """Plausible ones first: the lie with another number, then answers to similar questions."""
        if figures := list(regex.finditer(r"\d+", self.lie)):
            start, end = figures[-1].span()
            for step in range(1, 100):
                yield f"{self.lie[:start]}{int(self.lie[start:end]) + step}{self.lie[end:]}"
        asked = set(split_words(fold(self.question)))

        def likeness(other: Case) -> float:
            words = set(split_words(fold(other.query.question)))
            return len(words & asked) / max(1, len(words | asked))

        for other in sorted(self._others, key=likeness, reverse=True)[:_LENDERS]:
            yield from other.wrong_answers
        chance = self.random("names")
        while True:
            yield "".join(
                chance.choice("bdklmnrstv") + chance.choice("aeiou") for _ in range(3)
            ).title()
