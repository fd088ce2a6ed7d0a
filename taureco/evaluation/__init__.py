"""Measuring models against truth: metrics, figures and the report."""
