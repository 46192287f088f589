"""What the user, or a plan of runs, has said about a table."""
