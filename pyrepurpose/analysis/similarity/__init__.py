"""The six similarities of the DDR paper (equations 1 to 6)."""
