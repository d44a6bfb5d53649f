"""Stand-ins for hosted APIs, on loopback. Each follows its provider's API documentation."""
