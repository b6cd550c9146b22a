"""From paths to events: discovery, decoding, and one reader for each format."""
