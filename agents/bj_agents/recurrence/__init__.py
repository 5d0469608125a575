"""The recurrent cells of `recurrent` and `counter`, and the base class of both learners."""
