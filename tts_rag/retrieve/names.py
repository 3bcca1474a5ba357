"""What a question may say of a file's name, which an index does not search."""

from __future__ import annotations

from tts_rag.text.values.dates import PartialDate
from tts_rag.text.values.mentions import find_mentions
from tts_rag.text.words import content_words

_SHORTEST, _MOST = 3, 12


def naming_words(question: str, language: str) -> list[str]:
    """Its last content words, and each day that it names, in the ways that files are named."""
    words = [word for word in content_words(question, language) if len(word) >= _SHORTEST][-_MOST:]
    for date in (mention.value for mention in find_mentions(question, language)):
        if isinstance(date, PartialDate) and date.month and date.day:
            year, month, day = str(date.year or ""), f"{date.month:02}", f"{date.day:02}"
            words += [gap.join(filter(None, (year, month, day))) for gap in ("-", "_", "")]
            words.append(f"{day}.{month}.{year}")
    return words
