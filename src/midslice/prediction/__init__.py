"""From one study to its picks, or from pictures to their classes. Nothing here writes a file."""
