"""Errors. Each message names the cause and ends with the fix."""


class TTSRagError(Exception):
    """Base of every error that tts-rag raises on purpose."""


class InputError(TTSRagError, ValueError):
    """A question, source, file or setting cannot be used as given."""


class StorageError(TTSRagError):
    """An index or a track record cannot be opened or written."""


class ModelError(TTSRagError):
    """A local model cannot be loaded or run."""


class LLMError(TTSRagError):
    """The LLM cannot be reached, refuses a request or sends an unreadable reply."""
