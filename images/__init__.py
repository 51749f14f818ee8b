"""What builds the package, the card image and a release."""
