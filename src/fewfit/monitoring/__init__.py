"""Test whether a saved model still holds on rows that were measured after it was fitted."""
