"""Fixtures and helpers. `tests/conftest.py` registers the modules with fixtures as plugins."""
