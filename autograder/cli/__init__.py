"""The `softmax-course` command. It reads arguments, calls an action and prints what came of it."""
