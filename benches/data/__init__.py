"""Seeded workloads. Each writes its files into a folder, and returns the right answers."""
