"""What the operator's commands are made of. A running bridge loads none of it."""
