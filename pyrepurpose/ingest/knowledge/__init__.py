"""Download and load public and user-supplied data on drugs and diseases."""
