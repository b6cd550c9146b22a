"""The bug report that goes with a bundle, written for its bug tracker's form."""
