"""Learners that use each decision's features."""
