"""The firmware's audio kernels in NumPy, equal to them bit for bit and much faster."""
