"""What every layer shares: events, ragged arrays, decay modes and working points."""
