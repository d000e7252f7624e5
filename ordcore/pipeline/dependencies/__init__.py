"""What a user's code depends on beyond its own source: files, and the versions of packages."""
