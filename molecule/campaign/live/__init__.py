"""Carries a plan out on real nodes."""
