"""The output file, with the input's collections copied or converted."""
