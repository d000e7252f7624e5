"""Names that the votes study's jobs, tables and figure share."""

BASELINE = "BT"
NO_VOTES, ALL_VOTES = "labels alone", "with votes"
