"""How the error falls as simulated comparisons are added to fixed labels."""
