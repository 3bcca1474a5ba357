"""What a server tells of its model: the name, the context, and how much it can take at once."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tts_rag.errors import LLMError
from tts_rag.llm.completions import count_in, table_in
from tts_rag.llm.failures import Unavailable
from tts_rag.llm.transport import Document, Transport
from tts_rag.settings import Settings

NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}

_OLLAMA_CONTEXT = 4096  # its least default, beyond which it cuts a prompt without telling
_TOKENS_A_CALL = 4096  # a prompt with its reply, on the high side


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    context: int | None = None
    slots: int | None = None  # None: it queues requests well by itself
    counts_tokens: bool = False
    fields: dict[str, Any] = field(default_factory=dict)  # that turn its thinking off


async def find_model(transport: Transport, settings: Settings) -> Model:
    name, card = await _find_card(transport, settings.llm_model)
    owner = card.get("owned_by")
    if owner == "vllm":
        return Model(name, count_in(card.get("max_model_len")) or None, None, True, NO_THINKING)
    if owner == "llamacpp":
        properties = await look_up(transport, f"{transport.root}/props")
        context = count_in(table_in(properties.get("default_generation_settings")).get("n_ctx"))
        # Each slot reports the whole context, but they share it.
        slots = min(count_in(properties.get("total_slots")), context // _TOKENS_A_CALL)
        return Model(name, context or None, max(slots, 1), fields=NO_THINKING)
    # Ollama calls only its own models "library".
    if owner == "library" or "version" in await look_up(transport, f"{transport.root}/api/version"):
        context = settings.llm_context or _OLLAMA_CONTEXT
        return Model(name, context, 1, fields={"reasoning_effort": "none"})
    return Model(name, count_in(card.get("max_model_len")) or None)


async def look_up(transport: Transport, url: str, body: Document | None = None) -> Document:
    """Ask a route that not every server has, or opens to every key."""
    try:
        return await transport.fetch(url, body)
    except LLMError as error:
        if isinstance(error, Unavailable) and url == "/models":
            raise
        return {}


async def _find_card(transport: Transport, name: str | None) -> tuple[str, Document]:
    listing = await (look_up(transport, "/models") if name else transport.fetch("/models"))
    rows = listing.get("data")
    listed = map(table_in, rows if isinstance(rows, list) else [])
    cards = {str(card["id"]): card for card in listed if "id" in card}
    if name is None:
        if len(cards) != 1:
            offered = ", ".join(list(cards)[:5]) + (", …" if len(cards) > 5 else "")
            raise LLMError(
                f"The server at {transport.url} offers {len(cards)} models"
                f"{f' ({offered})' if cards else ''}. Name one in TTS_RAG_LLM_MODEL."
            )
        [name] = cards
    return name, cards.get(name) or cards.get(f"{name}:latest") or {}
