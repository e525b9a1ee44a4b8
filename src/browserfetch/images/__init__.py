"""Pixels in, images that a vision model accepts out. No I/O."""
