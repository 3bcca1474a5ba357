"""Evaluation suites, their measures and their reports."""
