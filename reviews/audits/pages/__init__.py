"""What readers get of audits."""
