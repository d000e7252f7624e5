"""Everything that the docs measure. `make figures` runs it all, and `make bench` the timed part."""
