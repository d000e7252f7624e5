"""The probability model of votes and marks. docs/model.md writes it down.

`fit_votes.py` is the way in for votes, and `marks.py` for marks.
"""
