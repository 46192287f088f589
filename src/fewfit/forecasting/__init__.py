"""Forecasting: lagged rows in, the study machinery underneath. Nothing is imported here, so models load fast."""
