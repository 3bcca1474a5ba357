"""The encoder, the alignment loss and training."""
