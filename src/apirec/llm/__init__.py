"""What apirec asks of a language model, if the user brings one."""
