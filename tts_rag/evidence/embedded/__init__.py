"""The drafter and judge of the embedded default: small local models, no LLM."""
