"""What has changed since development."""
