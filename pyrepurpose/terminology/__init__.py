"""Resolve the names and codes of tests, drugs and diseases to keys."""
