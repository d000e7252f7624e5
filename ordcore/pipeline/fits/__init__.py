"""One fit of a method, and the cache that keeps each fit under a hash of its content."""
