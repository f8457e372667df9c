"""One module a kind of job: how it is cut into parts, and the steps that run them."""
