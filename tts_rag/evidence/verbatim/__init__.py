"""Claims that are a source's own sentences or steps, for questions that ask for more than a value."""
