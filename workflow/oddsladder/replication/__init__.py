"""Proof that a paper reproduces: against its printed numbers, and in other programs."""
