"""Reading historian exports. The entry point is `reading.Log`."""
