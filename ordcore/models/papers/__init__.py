"""The methods of the two papers, an estimator in each file, and what they share."""
