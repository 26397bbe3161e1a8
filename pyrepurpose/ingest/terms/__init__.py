"""Load the user's additions to the vocabularies."""
