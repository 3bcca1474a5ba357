"""The small models behind the embedded default, and their training."""
