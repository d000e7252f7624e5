"""From files of votes, in any layout, to one table of `Comparisons`."""
