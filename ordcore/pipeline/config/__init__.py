"""Reading the config, and checking it."""
