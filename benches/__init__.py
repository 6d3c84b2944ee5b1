"""Times xmlgate on data that it makes itself. docs/speed.md has the method."""
