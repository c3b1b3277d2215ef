"""Usage reports, as words, a chart and a CSV file."""
