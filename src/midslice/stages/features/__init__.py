"""Features: describe each image by a pretrained network."""
