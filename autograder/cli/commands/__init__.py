"""What each command does with its arguments. `parser.py` names the function, which is imported only when needed."""
