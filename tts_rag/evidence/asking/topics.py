"""An open question without its framing: "Give me an overview of returns" is about returns."""

from __future__ import annotations

import regex

from tts_rag.text.words import content_words

_FRAMING = regex.compile(
    r"\b(?:(?:please|can you|could you) )?(?:summari[sz]e|sum up|describe|explain|outline"
    r"|(?:give me |write )?an? (?:\w+ )?(?:summary|overview|run-?down|recap) (?:of|on)"
    r"|(?:tell|brief|fill|catch) me (?:all |more |in |up )?(?:about|on)"
    r"|what (?:should|do) (?:i|we) (?:need to )?know(?: about)?|what(?:'s| is) the \w+ with)\b"
    r"|\bwas (?:sollte|muss) (?:ich|man)(?: über| zum?| zur)?|\b(?:wissen|beachten|zusammen)\W*$"
    r"|\bfasse\b|\bgib mir einen überblick über"
    r"|(?:について|の|を)?、?(?:知っておくべき\p{L}{1,2}|概要|要点)?[をは]?"
    r"(?:(?:教え|まとめ|要約し|説明し)てください|何ですか)",
    regex.I,
)


def topic_of(question: str, language: str) -> str:
    """In a language without a pattern here, the question stands as it is."""
    topic = " ".join(_FRAMING.sub(" ", question).split()).strip(" .?。？")
    return topic if content_words(topic, language) else question
