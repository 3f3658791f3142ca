"""Search: tune a learner on frozen features, in each repeat."""
