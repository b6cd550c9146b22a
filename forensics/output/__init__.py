"""Shows a scan: in the terminal, as a page, as data and in CI."""
