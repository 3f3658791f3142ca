"""Model: fit the winner on all patients, and save it."""
