"""Rehearses the takeover and the removal on a site's own configuration, in the lab."""
