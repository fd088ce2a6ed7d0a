"""From a `Chunk` to `Events`: choosing collections, loading and normalising them."""
