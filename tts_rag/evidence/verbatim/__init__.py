"""Claims that are a source's own sentences or steps, where more than a value is asked for."""
