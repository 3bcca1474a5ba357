"""Drafts, claims and stances from an LLM."""
