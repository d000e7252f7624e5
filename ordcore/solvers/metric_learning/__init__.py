"""The solver of DMLNN, and its neighbour search."""
