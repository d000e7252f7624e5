"""The solver of SVORIM+."""
