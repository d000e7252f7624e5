"""From a file of any format, or a DataFrame, to a `Sheet` of text cells."""
