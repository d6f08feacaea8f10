"""Numba kernels on plain arrays. Boxes are half-open rows of ``x1, y1, x2, y2``.

A kernel calls only kernels of its own file: numba's cache does not notice a change in another one.
"""
