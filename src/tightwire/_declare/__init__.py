"""What users write in declarations, and the errors that they get."""
