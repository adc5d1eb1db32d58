"""Observe, plan, run the graph, keep the record. Nothing here names a resource type."""
