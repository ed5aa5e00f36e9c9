"""Running generated SQL: on the user's database, or as a self-test."""
