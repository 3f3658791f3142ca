"""One typed function per command. These print nothing but progress, and `cli` shows the results."""
