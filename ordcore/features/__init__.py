"""From columns to features: one fit and one transform, for commands and studies alike."""
