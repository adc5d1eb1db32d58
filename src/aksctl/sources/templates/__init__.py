"""ARM templates and Bicep files, expanded into the same desired resources as a stack file gives."""
