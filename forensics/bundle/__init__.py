"""An evidence bundle: the redacted excerpts that prove a finding, and the check that they still do."""
