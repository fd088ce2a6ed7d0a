"""What an output records of how it was made, and what follows from that for later runs."""
