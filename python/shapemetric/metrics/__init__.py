"""The metrics: one module each, over the interface in ``base``."""
