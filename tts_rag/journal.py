"""Warnings and LLM usage, collected while one question is answered."""

from __future__ import annotations

from dataclasses import dataclass, field

from tts_rag.records import Usage


@dataclass(slots=True)
class Journal:
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def count_call(self, prompt_tokens: int, completion_tokens: int) -> None:
        self.usage = Usage(
            self.usage.llm_calls + 1,
            self.usage.prompt_tokens + prompt_tokens,
            self.usage.completion_tokens + completion_tokens,
        )
