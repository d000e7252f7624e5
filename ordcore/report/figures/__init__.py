"""One module of figures for each family of studies."""
