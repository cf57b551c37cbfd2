"""Telling what happened: the journal, and the hour's totals."""
