"""Render the published results as one offline HTML page."""
