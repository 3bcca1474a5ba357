"""Storage and search of passages."""

from tts_rag.index.index import Index

__all__ = ["Index"]
