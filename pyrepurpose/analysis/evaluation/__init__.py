"""Measure how well each method recovers indications that it was not trained on."""
