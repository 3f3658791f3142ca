"""Finder: train the network that finds the discs on sagittal images, and measure it."""
