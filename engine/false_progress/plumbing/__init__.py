"""What any program needs: files, versioned documents, limits and checks on values."""
