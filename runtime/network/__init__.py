"""Wi-Fi networks and the setup hotspot."""
