"""The inputs of networks, made from jets."""
