"""Readers of the formats of earlier releases. They give today's, and change no file."""
