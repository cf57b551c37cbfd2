"""The anytime classifier: the pool, its schedulers and their kernels."""
