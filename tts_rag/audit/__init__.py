"""Finding the documents of an index that contradict one another."""
