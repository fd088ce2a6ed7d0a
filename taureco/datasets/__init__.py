"""Jet datasets in Parquet: making them from events, and streaming them back."""
