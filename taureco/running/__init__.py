"""From event files to output files, and back."""
