"""What a comparison is worth: the amount, cost and entropy studies."""
