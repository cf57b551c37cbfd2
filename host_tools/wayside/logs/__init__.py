"""Nodes' logs once they are fetched: dating them, exporting them and merging them."""
