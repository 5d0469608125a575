"""The recurrent cells of `recurrent` and `counter`, and what those two learners share."""
