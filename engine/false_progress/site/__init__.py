"""The build of the website, from the bundles."""
