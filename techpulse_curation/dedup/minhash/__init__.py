"""MinHash over word 5-grams. It imports only NumPy and Numba or CuPy, so that it can be checked on a bare GPU host."""
