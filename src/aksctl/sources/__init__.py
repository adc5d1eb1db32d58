"""Text in, desired resources out."""
