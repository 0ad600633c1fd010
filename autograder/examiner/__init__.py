"""The confined process that holds the tests and expected values, and gives each verdict."""
