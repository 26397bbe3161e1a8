"""The command functions, which `app` registers. Their docstrings are the help text."""
