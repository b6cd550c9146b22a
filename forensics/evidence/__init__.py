"""Evidence that is safe to post: excerpts, redaction, bundles, and their verification."""
