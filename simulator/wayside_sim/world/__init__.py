"""What surrounds a simulated node: its battery, the sun and the road."""
