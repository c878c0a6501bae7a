"""A real HTCondor pool in containers, for Molecule and the demo."""
