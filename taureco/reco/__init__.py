"""The physics: vertex, jets, features, decoding and HPS. Arrays in, arrays out."""
