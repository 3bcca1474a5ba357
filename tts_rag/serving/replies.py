"""What the schema says of replies. The rest of each is OpenAI's."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from tts_rag.records import Answer


class Reply(BaseModel):
    """OpenAI's reply, with one more field."""

    model_config = ConfigDict(extra="allow")

    tts_rag: Answer | None = Field(None, description="Absent for a chat client's own jobs")
