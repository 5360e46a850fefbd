"""Tags for plant historians, over REST and OPC UA."""
