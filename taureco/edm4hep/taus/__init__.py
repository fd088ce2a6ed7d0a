"""Taus as EDM4hep collections and as awkward arrays."""
