"""scikit-learn estimators. Each takes raw units and ends its `fit` in a `Network`."""
