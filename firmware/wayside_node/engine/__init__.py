"""The anytime classifier: the convoy buffer, its schedulers and their kernels."""
