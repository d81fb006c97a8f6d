"""Files in, a bundle of manifests out. One module a format. No Django."""
