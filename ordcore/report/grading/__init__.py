"""The words, tables and pages of the commands on a user's own items."""
