"""`softmax-course serve`: the book, hand-in for students and marking for staff, on one course folder.

A notebook goes from `pages/student.py` through an action to the `backlog.py`, and comes back by `progress.py`.
"""
