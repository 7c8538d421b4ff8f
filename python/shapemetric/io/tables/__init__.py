"""Shapes in delimited text, workbooks and DataFrames."""
