"""Choosing what to read for a question: passages, sentences or a whole procedure."""
