"""Nested random effects for any family."""
