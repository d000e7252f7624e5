"""Suggested questions against random ones, at equal cost."""
