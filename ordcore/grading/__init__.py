"""A user's own items: `grade/`, `rank/` and `advice/`. What they find is worded in `report/`."""
