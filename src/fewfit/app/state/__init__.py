"""What a piece of work holds, and what follows from it. Nothing here needs a browser."""
