"""What the product is about, with one class each: grades, marks, items and votes."""
