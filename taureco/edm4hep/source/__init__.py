"""Files of any generation, and arrays, as a `Chunk`."""
