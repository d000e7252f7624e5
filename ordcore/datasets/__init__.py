"""The catalogue of datasets, and how each is fetched and decoded."""
