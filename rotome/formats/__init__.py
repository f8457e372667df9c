"""One module a file format: syntax in, plain data out."""
