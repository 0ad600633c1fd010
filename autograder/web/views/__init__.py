"""One blueprint for each kind of visitor. `access.ADMITS` says who gets into which."""
