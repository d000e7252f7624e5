"""Figures. A study that needs more than a line chart has a module of its name, with `FIGURES`."""
