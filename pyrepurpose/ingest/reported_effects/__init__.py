"""Load drug effects that were estimated elsewhere."""
