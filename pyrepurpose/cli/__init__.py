"""The command line. Each command parses its options, makes one API call and formats the result."""
