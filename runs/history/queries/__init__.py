"""What the pages, the report and the JSON of a history read."""
