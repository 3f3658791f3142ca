"""The report of a project: how well the methods that it trained did."""
