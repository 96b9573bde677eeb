"""The document as Word, and its tables as LaTeX and Excel."""
