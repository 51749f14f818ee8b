"""`inro chat` at a terminal. Only this package imports rich and prompt_toolkit."""
