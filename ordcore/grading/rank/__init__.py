"""Ranks from votes alone: scores, their doubt, their reliability, and the raters."""
