"""Checking a count by ear and eye, on a local page. It yields an audit, or clips to train on."""
