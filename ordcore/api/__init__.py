"""The Python interface to a user's own items. Each command is one call to it."""
