"""Drafts, stances and relations from small local models."""
