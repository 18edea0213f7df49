"""What readers get of reviews."""
