"""From a task to calls: the index of all operations, its ranking, and links between schemas."""
