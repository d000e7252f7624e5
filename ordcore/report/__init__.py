"""Tables, figures and the HTML page. Nothing here computes a statistic."""
