"""The words, tables and page of a run of studies."""
