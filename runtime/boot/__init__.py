"""What root does for a first boot: it takes inro.toml and applies the board, country and zone."""
