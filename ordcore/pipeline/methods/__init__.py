"""From a method's entry to its estimator, which may be a command, or be in another environment."""
