"""Random faults on a random pool, and a judge of what the product then tells."""
