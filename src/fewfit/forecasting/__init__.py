"""Forecasting: lagged rows in, the study machinery underneath. Loading a model imports little of it."""
