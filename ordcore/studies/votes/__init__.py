"""What people's real votes add to a few labels."""

# Names that the study's jobs, tables and figure share.
BASELINE = "BT"
NO_VOTES, ALL_VOTES = "labels alone", "with votes"
