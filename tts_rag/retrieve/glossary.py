"""Spelling out a question's abbreviations from the passages that define them."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Iterator

import regex

from tts_rag.text.markup import plain
from tts_rag.text.words import fold

_MOST = 4  # abbreviations in one question, as each costs a search
# Two capitals or more in one short word: "PTO", "QoS", "R&D", "I18N". A plural "s" is no part.
_ABBREVIATION = regex.compile(
    r"(?<![\p{Lu}\p{Ll}\d&])(?<short>\p{Lu}(?:[\p{Ll}&\d]{0,2}\p{Lu}){1,7}\d?)"
    r"s?(?![\p{Lu}\p{Ll}\d&])"
)
_WORD = regex.compile(r"[^\W_]+(?:['’]\w+)?")
_PHRASE = r"[\p{L}\p{N}][\p{L}\p{N} ,&/'’-]{0,120}"
# Between a term and its meaning stands a bracket, a cell's border, a dash, a verb or a new line.
_BORDER = r"; [^:;\n]{1,30}:|[ \t]*[(（:：=|–—\t]| -+ "
_AFTER = regex.compile(
    rf"(?:{_BORDER}|,? (?:stands for|(?:is )?short for|means|is|or)\b|[ \t]*\n[\s:]*)"
    rf"[ \t\"“]*(?<long>{_PHRASE})"
)
_BEFORE = regex.compile(rf"(?r)(?<long>{_PHRASE})(?:{_BORDER}|, or)[ \t\"“]*")  # reads leftwards
_MINOR_WORD = 4  # letters; "of", "and" and "für" need give the abbreviation no letter
_MOST_WORDS_PER_LETTER = 2


def abbreviations_in(question: str) -> list[str]:
    return list(dict.fromkeys(match["short"] for match in _ABBREVIATION.finditer(question)))[:_MOST]


def spelled_out(question: str, texts: Iterable[str]) -> str:
    """Add each long form that the texts define, as in "max PTO (paid time off)".

    Where they differ, the commonest wins, and then the first.
    """
    passages = [plain(text) for text in texts]
    for short in abbreviations_in(question):
        forms = [form for text in passages for form in dict.fromkeys(_long_forms(short, text))]
        counts = collections.Counter(map(fold, forms))
        long = max(forms, key=lambda form: counts[fold(form)], default="")
        if fold(long) not in fold(question):
            end = next(m.end() for m in _ABBREVIATION.finditer(question) if m["short"] == short)
            question = f"{question[:end]} ({long}){question[end:]}"
    return question


def _long_forms(short: str, text: str) -> Iterator[str]:
    term = rf"(?<![\p{{Lu}}\p{{Ll}}\d]){regex.escape(short)}s?(?![\p{{Lu}}\p{{Ll}}\d])"
    letters = "".join(filter(str.isalpha, fold(short)))
    for match in regex.finditer(term, text):
        if after := _AFTER.match(text, match.end()):
            words = list(_WORD.finditer(after["long"]))
            # The long form may follow an article, and the sentence may go on after it.
            starts = (0, 1) if len(words[0][0]) < _MINOR_WORD else (0,)
            runs = [words[a:b] for a in starts for b in range(a + 1, len(words) + 1)]
            yield from _shortest_fit(letters, runs)
        if before := _BEFORE.match(text, 0, match.start()):
            words = list(_WORD.finditer(before["long"]))
            yield from _shortest_fit(letters, [words[a:] for a in reversed(range(len(words)))])


def _shortest_fit(letters: str, runs: list[list[regex.Match[str]]]) -> Iterator[str]:
    """A run whose initials spell the letters is preferred to one that only holds them."""
    for inner in (False, True):
        for run in runs:
            words = [fold(word[0]) for word in run]
            fits = len(words) <= _MOST_WORDS_PER_LETTER * len(letters) and not (
                {letters, f"{letters}s"} & set(words)
            )
            if fits and words[0][0] == letters[0] and _spells(letters, words, inner):
                yield run[0].string[run[0].start() : run[-1].end()]
                return


def _spells(letters: str, words: list[str], inner: bool) -> bool:
    """Schwartz and Hearst's test (2003) that the letters occur in order, made stricter.

    Each word gives its initial and, if `inner`, any later letters. Only minor words give none.
    """
    if not letters or not words:
        return not letters and not words
    word, *rest = words
    if word[0] == letters[0]:
        unread = iter(word)
        for count, letter in enumerate(letters if inner else letters[0], 1):
            if letter not in unread:
                break
            if _spells(letters[count:], rest, inner):
                return True
    return len(word) <= _MINOR_WORD and _spells(letters, rest, inner)
