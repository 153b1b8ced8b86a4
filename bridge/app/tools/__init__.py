"""What the operator's commands are made of. A bridge that is already set up loads none of it."""
