"""What the real-vLLM tests ask, and what must hold however poorly a small model judges."""

import re

from tts_rag import Source

QUESTION = "When did the Orla bridge open?"
SOURCES = [
    Source("archive", "After six years of work, the Orla bridge opened to traffic in 1932."),
    Source("blog", "Few people know that the Orla bridge was only opened in 1957."),
    Source("city", "Town records show that the mayor opened the Orla bridge in 1932."),
]
BRIEF = {"llm_max_tokens": 48, "claims_per_draft": 1, "llm_timeout": 600}


def assert_sound(result):
    assert [verdict.source_id for verdict in result.verdicts] == [s.id for s in SOURCES]
    assert result.usage.llm_calls > len(SOURCES)
    assert all(len(claim.stances) == len(SOURCES) for claim in result.claims)
    assert "not judged" not in {verdict.kind for verdict in result.verdicts}, result.warnings
    assert result.usage.prompt_tokens > 0 < result.usage.completion_tokens
    assert_cited(result)


def assert_cited(result):
    kept = {verdict.source_id for verdict in result.verdicts if verdict.kept}
    texts = {source.id: source.text for source in SOURCES if source.id in kept}
    markers = {int(number) for number in re.findall(r"\[(\d+)\]", result.text)}
    assert markers == {citation.marker for citation in result.citations}
    assert bool(markers) == (result.status != "unanswered")
    assert all(citation.quote in texts[citation.source_id] for citation in result.citations)
