"""Which runs to do: the first ones of a study, and the next."""
