"""The lumbar discs on the sagittal series: the finder, its training, and movement."""
