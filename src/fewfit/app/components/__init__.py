"""The controls and displays that pages are made of."""
