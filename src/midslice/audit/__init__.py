"""Picks against labels, and one reader's labels against another's."""
