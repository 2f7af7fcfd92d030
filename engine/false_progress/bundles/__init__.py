"""Result bundles: writing, reading and verifying them."""
