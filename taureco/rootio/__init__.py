"""ROOT bytes: a small TTree writer that knows nothing of podio or taus."""
