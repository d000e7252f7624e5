"""`grade` and `predict`: fit, cross-validate, and find the items to review."""
