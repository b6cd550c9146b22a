"""The bug report that goes with a bundle, written for its tracker's form."""
