"""Peer prediction and the keep decision: NumPy only, no model, no I/O."""
