"""The two papers: data sets, protocols and statistics."""
