"""What judges meaning: local models, or an LLM."""
