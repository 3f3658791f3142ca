"""The review page, on which a reader looks at the picks and turns them into labels."""
