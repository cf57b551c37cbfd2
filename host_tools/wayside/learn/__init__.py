"""Learning the tables in float64, and the float reference of the anytime ensemble."""
