"""The probability model of votes and marks. docs/model.md writes it down.

`choices.py` is the way in for votes, and `marks.py` for marks.
"""
