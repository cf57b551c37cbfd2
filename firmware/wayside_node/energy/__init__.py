"""Counting energy, and pacing its use."""
