"""Every change to a course, as one function that both the command line and the site call. Start at `editing.py`."""
