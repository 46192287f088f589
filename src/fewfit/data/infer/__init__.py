"""What the user left open about a table. A detector returns a doubt, and `inference.py` runs them in turn."""
