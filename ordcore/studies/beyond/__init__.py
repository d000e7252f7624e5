"""Studies that the papers leave open: noisy votes, chosen questions, and real votes."""
