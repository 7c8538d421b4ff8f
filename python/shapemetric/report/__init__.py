"""The page that ``shapemetric report`` writes. Not part of the Python API."""
