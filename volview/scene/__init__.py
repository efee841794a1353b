"""An immutable description of a picture, the defaults that fit it to the data, and its file."""
