"""Statistics of shape, each written once against the metric interface."""
