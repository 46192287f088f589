"""Gives cells their types, and writes them back in the user's spelling."""
