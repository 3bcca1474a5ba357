"""The OpenAI-compatible endpoint and its evidence page. routes.py lists the routes."""
