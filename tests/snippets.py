"""Bare sources for tests on the real models."""

from tts_rag import Source


def numbered(*texts):
    return [Source(f"s{number}", text) for number, text in enumerate(texts, start=1)]


def kept(result):
    return {verdict.source_id for verdict in result.verdicts if verdict.kept}
