"""Training: networks, losses and the Lightning loop. The only part that imports torch."""
