"""The report: a document built from result files alone, and its renderings."""
