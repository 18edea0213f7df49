"""What every kind of document shares, from saving a field to serving its page."""
