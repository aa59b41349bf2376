"""What a user can ask for. Each task uses the engine, which knows none of them."""
