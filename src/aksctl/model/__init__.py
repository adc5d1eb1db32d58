"""Plain values that every other layer shares. Nothing here does I/O with Azure."""
