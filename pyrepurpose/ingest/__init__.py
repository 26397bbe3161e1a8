"""Loaders, which read input files into the warehouse."""
