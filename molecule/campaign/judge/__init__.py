"""Scores a recording. Nothing here imports the product."""
