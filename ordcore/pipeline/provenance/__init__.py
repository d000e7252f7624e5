"""How each result was made: the records, and the commands that read them."""
