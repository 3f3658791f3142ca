"""From the evidence on a study's slices to one slice per level."""
