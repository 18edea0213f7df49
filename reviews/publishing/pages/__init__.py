"""What readers get. It computes no score, and reads no working copy."""
