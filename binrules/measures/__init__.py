"""Statistics on count tables. Nothing here knows of rows or of specs."""
