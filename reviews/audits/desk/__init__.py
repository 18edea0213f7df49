"""An audit on the desk."""
