"""Draws the pool, the work, the faults and the ordinary events from a seed."""
