"""Many URLs in one job: the list, the stream of outcomes, the output file and the Ray runner."""
