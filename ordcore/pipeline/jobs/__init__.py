"""How the process of one job starts, runs its step, and records what it did."""
