"""`rank`: scores from votes alone, their errors and reliability, the effects, and the raters."""
