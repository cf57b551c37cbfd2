"""Telling what happened: the journal, and each quarter of an hour's totals."""
