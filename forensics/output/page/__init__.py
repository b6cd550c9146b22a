"""One HTML file with an overview, timelines and stories."""
