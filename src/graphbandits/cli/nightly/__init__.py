"""A store that is run from files, with a row for each decision or outcome."""
