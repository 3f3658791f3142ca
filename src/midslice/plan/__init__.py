"""Keys, which name results by all that they depend on, and the store that holds them."""
