"""Files that set PI and Grafana up for a site's tags."""
