"""From cells to typed columns, and back to the spelling of the user."""
