"""From a user's file to the cleaned rows that an analysis uses."""
