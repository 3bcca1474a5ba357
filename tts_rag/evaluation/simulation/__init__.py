"""A seeded, model-free test of the claim that honest reporting pays."""
