"""What drives a grade: each column's effect, with its error and its tests."""
