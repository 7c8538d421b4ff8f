"""Outlines traced from masks and label images."""
