"""What every layer uses. Imports nothing of the package but the extension."""
