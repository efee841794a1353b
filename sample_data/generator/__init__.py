"""The formulas behind the samples. They need scipy, which volview itself does not."""
