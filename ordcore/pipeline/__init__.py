"""What runs the studies: config, recipes, records and the fold cache; trace and verify."""
