"""Scores from disease signs and drug effects. The published one is the view `model.paper_score`."""
