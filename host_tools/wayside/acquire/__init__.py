"""Paying only for the reads that matter. docs/reads.md is the guide."""
