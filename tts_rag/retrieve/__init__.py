"""From a question to the excerpts that are read."""
