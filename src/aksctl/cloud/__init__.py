"""Sign-in, Resource Manager and Graph calls, paging, operations, pacing and error parsing."""
