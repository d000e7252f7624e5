"""Scores that are learned from the items' features to predict who wins a vote."""
