"""Downloads a URL or a feed into files for the importers. The only code that uses the network."""
