"""Model files and dataset files. `earlier/` reads the formats of earlier releases."""
