"""A package, so that the benchmarks can import the reference problems."""
