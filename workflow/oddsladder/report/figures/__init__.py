"""Figures, laid out as shapes and labels on a canvas, then drawn by matplotlib."""
