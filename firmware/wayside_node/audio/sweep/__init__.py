"""Finding vehicles with two microphones, by the way that the delay between them sweeps.

With microphones d apart along the road, a vehicle at speed v in a lane L away is heard with the
delay (d / c) * u / sqrt(1 + u * u), where u = t * v / L and t is the time from its closest
approach. v / L is its *rate*. The limit on locals that `audio` describes holds here too.
"""
