"""`suggest` and `budget`: which questions to ask next, and how many of each kind."""
