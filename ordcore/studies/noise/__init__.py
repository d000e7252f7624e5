"""How the methods cope as more of the simulated votes are flipped."""
