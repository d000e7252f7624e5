"""Numba kernels and the loops round them: arrays in, arrays out."""
