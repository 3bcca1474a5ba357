"""Files to sources to passages."""
