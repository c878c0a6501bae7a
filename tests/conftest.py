# On ansible 2.14 this takes over the import of collections, so it must come before any of ours.
import ansible.plugins.loader  # noqa: F401
