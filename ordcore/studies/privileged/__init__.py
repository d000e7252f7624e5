"""The study of privileged features."""
