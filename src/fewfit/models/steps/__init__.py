"""The parts of a forecasting model."""
