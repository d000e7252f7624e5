"""Fusion's first stage: all that is learned from the votes alone."""
