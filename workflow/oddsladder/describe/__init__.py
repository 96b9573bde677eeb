"""Tables that need no model: crosstabs, their tests, and summaries of the sample."""
