"""Rounds and tokens, with sources that each word their claims differently."""

import functools
import re

import pytest

from eval.bench.llm_workload import QUESTION, Scripted, sources
from tests.fake_llm import count_tokens
from tts_rag import Pipeline


class Counting(Scripted):
    def __init__(self):
        super().__init__()
        self.rounds = []

    def complete(self, requests):
        self.rounds.append(requests)
        return super().complete(requests)


@functools.cache
def rounds_at(count):
    llm = Counting()
    given = sources(count, facts=2, fits=lambda text: len(text) < 1200)
    answer = Pipeline(llm=llm).answer(QUESTION, sources=given)

    assert (answer.status, answer.warnings) == ("corroborated", ())
    assert [v.kept for v in answer.verdicts] == ["1932" in source.text for source in given]
    return llm.rounds


@pytest.mark.parametrize("count", [3, 7, 70])
def test_the_answer_is_written_in_the_third_round_and_checked_in_one_more(count):
    writing = ["like [1]" in requests[0].messages[-1].content for requests in rounds_at(count)]
    assert writing == [False, False, True, False]


def test_ten_times_the_sources_cost_at_most_twelve_times_the_tokens():
    def tokens(count):
        return sum(count_tokens(r.chat()) for requests in rounds_at(count) for r in requests)

    assert tokens(70) <= 12 * tokens(7)


def test_a_source_that_cannot_be_abridged_starts_its_prompts_so_that_a_prefix_cache_serves_it():
    def starts(requests):
        return {"".join(m.content for m in r.messages).rpartition("</source>")[0] for r in requests}

    llm = Counting()
    Pipeline(llm=llm).answer(QUESTION, sources=sources(7, 2, lambda text: len(text) < 400))

    drafts, stances, _, checks = llm.rounds
    assert starts(checks) < starts(stances) == starts(drafts)
    assert len(starts(drafts)) == 7


def test_only_the_draft_reads_a_long_source_whole():
    def quoted(requests):
        prompts = "".join(request.messages[-1].content for request in requests)
        return [len(text) for text in re.findall(r"<source>(.*?)</source>", prompts, re.S)]

    drafts, *later = map(quoted, rounds_at(7))
    assert 3 * max(map(max, later)) < min(drafts)
