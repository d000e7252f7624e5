"""A user's own items: grade, predict, suggest, budget, and model files."""
