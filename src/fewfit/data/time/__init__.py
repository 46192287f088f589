"""Times in a table: which column tells them, their clock and calendar, and the table as a series."""
