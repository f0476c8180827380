"""Learners × environments × parameters × seeds, kept on disk as they finish."""
