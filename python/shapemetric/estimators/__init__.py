"""scikit-learn estimators, each written against the metric interface."""
