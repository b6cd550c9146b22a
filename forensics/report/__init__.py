"""Shows a scan: in the terminal, as data, and as a page with timelines."""
