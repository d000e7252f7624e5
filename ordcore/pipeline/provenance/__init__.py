"""How each result was made: the records, and `trace` and `verify`, which read them."""
