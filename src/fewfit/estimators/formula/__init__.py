"""The parts of FormulaRegressor."""
