"""Fusion's second stage: from the votes' scores and the labels to grades."""
