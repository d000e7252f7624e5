"""Ordinal regression by maximum likelihood: the effects of columns on marks, with no priors."""
