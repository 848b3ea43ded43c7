"""The two implementations of `Database`: an SQLCipher file and a PostgreSQL server."""
