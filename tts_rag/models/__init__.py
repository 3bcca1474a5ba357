"""The small local models, each behind one class."""
