"""What people's real votes add to a few labels."""
