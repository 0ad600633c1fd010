"""Canvas without files: the class, its submissions and its grades over the REST API."""
