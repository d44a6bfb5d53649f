"""What the Python tests share: a real cluster, the controller as a process, and stand-ins."""
