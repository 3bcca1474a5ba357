"""The final answer and its citations."""
