"""Argument handling."""
