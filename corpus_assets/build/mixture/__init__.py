"""A mixture's steps: from its components' shards to its plan, phases and card."""
