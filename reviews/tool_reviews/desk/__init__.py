"""A review on the desk."""
