"""The report's sections, each built from result files."""
