"""How far a prediction can be trusted: its interval, its region and the chance of an alarm."""
