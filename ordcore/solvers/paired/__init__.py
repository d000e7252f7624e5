"""Scores fitted to paired comparisons, for Fusion and BradleyTerry."""
