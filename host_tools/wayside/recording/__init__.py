"""Capturing clips from a board, and cutting them from a long recording."""
