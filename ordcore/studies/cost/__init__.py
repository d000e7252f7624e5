"""How to divide a budget between labels and simulated comparisons."""
