"""The data folder, and the typed settings of its scavo.toml with their help text."""
