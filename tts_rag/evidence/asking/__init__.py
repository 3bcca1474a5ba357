"""What a question asks for: a value, steps, a summary or a comparison."""
