"""One module for each workflow step, with the cache and provenance."""
