"""Follow-up questions: wording them so that they need no conversation."""

from tts_rag.conversation.resolving import last_turns, resolve

__all__ = ["last_turns", "resolve"]
