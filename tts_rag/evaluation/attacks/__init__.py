"""Accuracy as bad sources are added to each case."""
