"""Measures, splits, tuning and significance tests."""
