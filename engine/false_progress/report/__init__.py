"""A maintainer's stress test: the analysis behind `report`, and its Python call."""
