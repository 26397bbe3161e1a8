"""Statistics and models. Each area declares its stages in `stage.py`."""
