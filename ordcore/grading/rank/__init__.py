"""`rank`: scores from votes alone, their errors and reliability, and the raters."""
