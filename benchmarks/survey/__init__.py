"""How true a survey's estimates are, and how fast it is made."""
