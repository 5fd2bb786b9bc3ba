"""What the operators of torch and JAX share. Nothing here imports either."""
