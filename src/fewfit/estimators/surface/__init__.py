"""The parts of a response surface: its factors and terms, their fit, their choice, and its printout."""
