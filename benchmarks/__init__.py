"""Speed, memory and the quality of advice. `make bench` runs the first two."""
