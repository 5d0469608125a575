"""How code is compiled and cached, and the records that it works on."""
