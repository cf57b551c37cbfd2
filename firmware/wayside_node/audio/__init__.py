"""From microphone and geophone samples to a vehicle's readings, in integers."""
