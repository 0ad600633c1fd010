"""One blueprint for each kind of visitor. `guard.ADMITS` says who gets into which."""
