"""The pages and forms on which raters answer."""
