"""What every layer uses: errors, checks, array types, grades, comparisons and safe writing."""
