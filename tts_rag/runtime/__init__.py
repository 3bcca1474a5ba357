"""The default models on a CPU: read straight from their files, and run in int8 without padding.

Other models, and every model on a GPU, run in transformers.
"""
