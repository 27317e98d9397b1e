"""`softmax-course serve`: the book, hand-in for students and marking for staff, on one course folder."""
